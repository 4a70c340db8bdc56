"""Replay of applications with habits of their own: they trim, compact, cache only a prefix, or send audio."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from books import event
from chat_world import RATES_FILE, START, Provider, chat, script
from turnledger.build import Stage
from turnledger.replay import decisions

TURNS = script(seed=7)
COMPACT = {"compact_at": 24_000, "summary_tokens": 800, "reread_tokens": 1500}
RATES = RATES_FILE.replace("output\n", "output,audio_input,audio_cache_read\n").replace("5\n", "5,,\n")
RATES += "voice,,4,0.4,4,4,16,32,1\n"


def held(workload, lifetime=None, without=(), **rules):
    events = chat(TURNS, Provider(lifetime), **rules)
    return [{name: one[name] for name in one if name not in without} | {"workload": workload} for one in events]


def bill(lifetime=None, **rules):
    provider = Provider(lifetime)
    chat(TURNS, provider, **rules)
    return provider.bill


def turns(workload, sizes, name="c", **fields):
    return [
        event(workload=workload, conversation=name, turn=turn, input=size, output=0, fixed=2000, read=0, **fields)
        for turn, size in enumerate(sizes, 1)
    ]


def single_calls(workload, minutes, each):
    times = [(START + timedelta(minutes=minutes * call)).isoformat() for call in range(30)]
    return [event(workload=workload, at=at, input=25_000, output=0, **each(call)) for call, at in enumerate(times)]


def shares_a_prefix(call):
    return {"fixed": 20_000, "read": 20_000 * (call > 0), "cache_write_long_tokens_actual": 20_000 * (call == 0)}


def compacting(workload, name, model, summary, summariser=None):
    """Sends 10,000, then compacts on the way to 11,000, and sends the summary and 1,000 new."""
    call = {"call_kind": "compaction", "model": summariser or model, "input": 10_000, "output": summary, "read": 0}
    sizes = [9000, 10_000, 3000 + summary]
    return [*turns(workload, sizes, name, model=model), event(workload=workload, conversation=name, turn=3, **call)]


CASES = [
    *held("slides", keep_last=6),
    *held("slides-unseen", keep_last=6, without=("new_tokens_estimated",)),
    *held("compacts", 300, **COMPACT),
    *held("no-conversation", 3600, without=("conversation_ref", "turn_number")),
    *single_calls("prefix", 20, shares_a_prefix),
    *single_calls("documents", 1, lambda call: {"read": 0}),
    *(one | {"audio_input_tokens_actual": one["input_tokens_actual"] - 2000}
      for one in turns("voice", [3000, 4000, 5000], model="voice")),
    *(one for n in range(10) for one in compacting("two-models", f"a{n}", "m1", 500)),
    *(one for n in range(10) for one in compacting("two-models", f"b{n}", "m2", 1500)),
    *compacting("cheap-summaries", "c", "m1", 500, summariser="m2"),
    *turns("large", range(20_000, 900_000, 10_000)),
]  # fmt: skip


@pytest.fixture(scope="module")
def project(module_books):
    module_books.load(CASES, rates=RATES)
    return module_books.project


@pytest.fixture
def replay(project):
    return lambda workload, **options: project.replay(workload=workload, page=False, output="report", **options)


def cost(report):
    return report.rows[0]["scenario_cost"]


def review(project, *workloads):
    with project._ledger.reading(Stage.RECONCILED) as (connection, settings):
        return decisions.best_levers(connection, settings, date(2026, 8, 1), date(2026, 8, 31), workloads)


@pytest.mark.parametrize(
    "levers", [{"keep_last": 6}, {"keep_last": 3}, {"compact_at": 14_000, "summary_tokens": 500}], ids=str
)
def test_a_sliding_window_hides_no_content_from_a_lever(replay, levers):
    assert cost(replay("slides", **levers)) == pytest.approx(bill(**{"keep_last": 6} | levers), rel=Decimal("0.01"))


def test_a_sliding_window_defeats_a_new_cache(replay):
    assert cost(replay("slides", cache="on")) == pytest.approx(bill(300, keep_last=6), rel=Decimal("0.01"))


def test_nothing_is_recommended_on_turns_whose_content_is_a_guess(project, replay):
    report = replay("slides-unseen", keep_last=3)
    assert cost(report) == pytest.approx(bill(keep_last=3), rel=Decimal("0.1"))
    assert (report.rows[0]["is_recommended"], "is a guess" in report.warnings[0]) == (False, True)
    assert review(project, "slides-unseen") == []


@pytest.mark.parametrize(
    "levers", [{"keep_last": 5}, {"clear_tool_results": 3}, {"fresh_after": 3600}, {"fixed_tokens": 1200}], ids=str
)
def test_smaller_prompts_reach_the_logged_threshold_later(replay, levers):
    assert cost(replay("compacts", **levers)) == pytest.approx(bill(300, **COMPACT | levers), rel=Decimal("0.025"))


def test_a_lever_that_cuts_nothing_leaves_the_logged_compactions(replay):
    row = replay("compacts", keep_last=100).rows[0]
    assert (row["scenario_cost"], row["conversations_touched"]) == (bill(300, **COMPACT), 0)


def test_calls_that_only_read_a_shared_prefix_lose_it_with_a_shorter_lifetime(project, replay):
    # Twenty minutes apart, each of the 30 writes 20,000 at 3.75 and sends 5,000 at 3.
    assert cost(replay("prefix", cache_lifetime="5m")) == Decimal("2.7")
    # As logged: 20,000 at 6, 29 × 20,000 at 0.3 and 30 × 5,000 at 3.
    assert cost(replay("prefix", model="m1")) == cost(replay("prefix", cache_lifetime="1h")) == Decimal("0.744")
    assert review(project, "prefix", "no-conversation") == []


def test_a_shorter_lifetime_is_not_free_where_gaps_are_unknown(replay):
    report = replay("no-conversation", cache_lifetime="5m")
    assert cost(report) > bill(300)
    assert "idle gap is unknown" in report.warnings[0]
    assert "checks little but the rates" in report.findings[1]


def test_prompts_of_a_like_size_are_not_taken_to_share_a_prefix(replay):
    assert cost(replay("documents", cache="on")) == Decimal("2.8125")  # 30 × 25,000 at 3.75


def test_audio_is_replayed_at_audio_rates(replay):
    # Text: 3 × 2,000 at 4. Audio at 32: 6,000 as logged, and 3,000 with no history.
    row = replay("voice", keep_last=0).rows[0]
    assert [row["actual_cost"], row["baseline_cost"], row["scenario_cost"]] == [Decimal("0.216")] * 2 + [
        Decimal("0.12")
    ]
    # Text: 2,000 at 4 and 4,000 at 0.4. Audio: 3,000 at 32 and 3,000 at 1.
    assert cost(replay("voice", cache="on")) == Decimal("0.1086")
    assert cost(replay("voice", model="m1")) is None


def test_each_model_keeps_its_own_summary_size(replay):
    # On m1: 32,500 in at 3 and 500 out at 15. On m2: 33,500 at 1 and 1,500 at 5. Ten of each.
    assert cost(replay("two-models", compact_at=10_500)) == Decimal("1.46")
    # One policy for both takes their mean.
    report = replay("two-models", compact_at=9500)
    assert (report.rows[0]["summary_tokens"], report.rows[0]["compactions"]) == (1000, 20)


def test_summaries_stay_with_the_model_that_wrote_them(replay):
    # Turns: 22,500 at 3. The summariser reads 10,000 at 1 and writes 500 at 5, or on m1 at 3 and 15.
    assert cost(replay("cheap-summaries", compact_at=10_500)) == Decimal("0.08")
    assert cost(replay("cheap-summaries", compact_at=10_500, summariser="cached")) == Decimal("0.105")


def test_each_workload_is_swept_over_thresholds_of_its_own(replay):
    together = replay(None, sweep=True)
    for workload in ("large", "compacts"):
        assert replay(workload, sweep=True).findings[0] in together.findings
