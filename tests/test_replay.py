"""What a replay counts, says and recommends. Each case is a workload of its own, with arithmetic done by hand."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest

from books import event
from chat_world import RATES_FILE, Provider, chat, script
from turnledger.build import Stage
from turnledger.errors import TurnledgerError, UsageError
from turnledger.replay import decisions
from turnledger.replay.arrays import Peaks, follow

RATES = (
    "model,input,cache_read,cache_write,output,request_per_thousand\nm1,3,0.3,3.75,15,\nplain,3,,,15,\nfee,3,,,15,10\n"
)
SETTINGS = """
[[policies]]
workload = "observed"
version = "old"
compact_tokens = 90000

[[policies]]
workload = "observed"
version = "next"
mode = "observe"
warn_tokens = 9000
compact_tokens = 10000
stop_tokens = 12000
summary_tokens = 500

[[policies]]
workload = "long"
model = "m1"
budget_tokens = 9000
output_reserve_tokens = 500
stop_tokens = 8000
anchors = ["order_id"]
"""
NOON = datetime(2026, 8, 12, 12, tzinfo=UTC)
HOSTILE = '<script>alert("1")</script>'


def conversation(workload, sizes, *, name="c", start=NOON, gap=30, each=None, **fields):
    """Turns of those sizes with a fixed prompt of 2,000 and no reply, so that all growth is new content."""
    turns = []
    for turn, size in enumerate(sizes):
        place = {"at": (start + timedelta(seconds=gap * turn)).isoformat(), "conversation": name, "turn": turn + 1}
        counts = {"input": size, "output": 0, "fixed": 2000, "read": 0} | (each(turn, size) if each else {})
        turns.append(event(workload=workload, **place, **counts, **fields))
    return turns


def growing(turns, step=1000):
    return [2000 + step * turn for turn in range(1, turns + 1)]


def always_warm(turn, size):
    return {"read": size - 1000 if turn else 0, "write": 1000 if turn else size}


def compacted_at_turn_21(turn, size):
    return {"compaction_triggered": turn == 20, "actual_basis": "post_compaction" if turn == 20 else None}


# After the compaction the prompt is 6,000: the fixed 2,000, the usual 1,000 new, and 3,000 left. Two turns then add
# 3,000 each where 1,000 is usual.
REREADING = [*growing(20), 6000, 9000, 12_000, *range(13_000, 31_000, 1000)]
CASES = [
    *conversation("long", growing(120)),
    *conversation("short", growing(3)),
    *conversation("outlives", growing(40), gap=600, each=always_warm),
    *conversation("rereads", REREADING, each=compacted_at_turn_21),
    event(workload="rereads", conversation="c", turn=21, call_kind="compaction", input=22_000, output=700),
    *conversation("observed", growing(8), name="ends"),
    *conversation("observed", growing(12), name="pays"),
    *conversation("observed", growing(12), name="miscounts", each=lambda turn, size: {"estimate": size * 5 // 4}),
    *conversation("observed", growing(8), name="goes-on", start=NOON + timedelta(days=5)),
    *conversation("observed", [3000, 16_000], name="huge"),
    *conversation("midnight", growing(4), start=NOON, gap=8 * 3600),
    *conversation("partly", growing(2)),
    *conversation("partly", growing(2), name="d", model="unheard-of"),
    *conversation("no-cache-rate", growing(3), model="plain"),
    *conversation("odd", growing(2), model="fee"),
    event(
        workload="odd",
        conversation="c",
        turn=2,
        retry_count=1,
        model="fee",
        input=4000,
        output=0,
        at="2026-08-12T12:01:00Z",
    ),
    event(workload="odd", model="fee", output=100),
    event(workload="odd", model="fee", estimate=100),
    event(workload="only-output", output=100),
    *conversation(HOSTILE, growing(120)),
]


@pytest.fixture(scope="module")
def ledger(module_books):
    module_books.load(CASES, rates=RATES, settings=SETTINGS)
    return module_books


@pytest.fixture
def replay(ledger):
    return lambda workload, **options: ledger.project.replay(workload=workload, page=False, output="report", **options)


def figures(report, *names):
    return [report.rows[0][name] for name in names]


def test_a_sweep_recommends_a_range_that_saves_under_every_assumption(replay):
    report = replay("long", thresholds="5k,25k,30k,40k,110k,200k")
    swept = [row for row in report.rows if row["is_swept"]]
    assert figures(report, "scenario", "saving") == ["nothing changed", 0]
    assert [(row["rereading"], row["reread_tokens"]) for row in swept[:3]] == [
        ("low", 0), ("middle", 5000), ("high", 15_000),
    ]  # fmt: skip
    assert {row["compact_at"] for row in swept if row["is_recommended"]} == {25_000, 30_000, 40_000}
    assert all(row["saving"] > 0 for row in swept if row["is_recommended"])
    assert [row["conversations_compacted"] for row in swept[-6:]] == [1, 1, 1, 0, 0, 0]
    assert "compact at 25,000 to 40,000 tokens" in report.findings[0]
    assert "Answer quality is not modelled" in report.assumptions[-1]


def test_the_policy_block_pastes_in_and_does_what_was_swept(books):
    books.load(conversation("long", growing(120)), rates=RATES, settings=SETTINGS)
    swept = books.project.replay(thresholds=[25_000, 30_000, 40_000], page=False, output="report")
    books.write("turnledger.toml", f"{SETTINGS}\n{swept.policy}")

    pasted = books.project.settings.policies[-1]
    assert (pasted.model, pasted.compact_tokens, pasted.anchors, pasted.mode) == (
        "m1",
        30_000,
        ("order_id",),
        "enforce",
    )
    assert (pasted.stop_tokens, pasted.budget_tokens) == (36_000, 36_500)
    assert "are raised" in swept.policy
    observed = books.project.replay(policy=pasted.version, page=False, output="report")
    assert figures(observed, "scenario_cost", "stops") == [swept.rows[4]["scenario_cost"], 0]


def test_a_threshold_gets_no_policy_for_what_another_lever_saves(replay):
    # The cache saves most of the cost. Compacting on the last turn only adds to it.
    report = replay("long", cache="on", compact_at=122_000)
    assert (report.rows[0]["is_recommended"], report.policy) == (True, "")
    assert "compact_tokens = 40000" in replay("long", compact_at=40_000).policy


def test_nothing_is_recommended_where_nothing_saves(replay):
    report = replay("short", sweep=True)
    assert len(report.rows) == 31
    assert (report.policy, any(row["is_recommended"] for row in report.rows)) == ("", False)
    assert "none is recommended" in report.findings[0]


def test_a_baseline_that_misses_the_actual_cost_withholds_the_recommendation(replay):
    """This provider keeps its cache through gaps of ten minutes, which the model takes to outlast it."""
    report = replay("outlives", thresholds="20k,25k", compact_at=20_000)
    # Actual: 858,000 read and 42,000 written. Baseline: 39 × 2,000 read, and the other 822,000 written.
    assert figures(report, "actual_cost", "baseline_cost") == [Decimal("0.4149"), Decimal("3.1059")]
    assert all(row["saving"] > 0 for row in report.rows if row["rereading"] == "low")
    assert (report.policy, any(row["is_recommended"] for row in report.rows)) == ("", False)
    assert "nothing is recommended" in report.findings[1]


def test_errors_of_two_workloads_do_not_cancel(books):
    over = conversation("over", growing(40), gap=600, each=always_warm)
    # A miss of 1,000 tokens is too small to be taken from the log: 1,000 × 2,691 is what the first is too high by.
    misses = lambda turn, size: {"read": 2000 * turn, "write": size - 2000 * turn}  # noqa: E731
    under = conversation("under", growing(2), model="dear", each=misses)
    books.load([*over, *under], rates=f"{RATES}dear,2700,9,2700,15,")
    report = books.project.replay(keep_last=1, page=False, output="report")
    assert abs(report.rows[0]["baseline_error"]) < 0.01
    assert (report.rows[0]["saving"] > 0, report.rows[0]["is_recommended"]) == (True, False)


def test_turns_that_compacting_cannot_shrink_and_unknown_fixed_prompts_are_named(books):
    late = [event(workload="late", conversation="c", turn=turn, input=1000 * turn, output=0, read=0) for turn in (8, 9)]
    books.load([*conversation("big", [30_000, 31_000]), *late], rates=RATES)
    first, second = books.project.replay(compact_at="20k", page=False, output="report").warnings
    assert ("would not shrink 1 turn" in first, "fixed prompt of 2 turns is unknown" in second) == (True, True)


def test_rereading_and_the_summary_are_measured_from_logged_compactions(replay):
    report = replay("rereads", compact_at=23_000)
    assert figures(report, "summary_tokens", "rereading") == [700, "measured"]
    # 2,300 left beside the summary, and 4,000 read again. One compaction is too few to trust for the high case.
    assert [row["reread_tokens"] for row in report.rows] == [6300, 3150, 15_000]
    assert "measured from 1 logged compaction" in " ".join(report.assumptions)


def test_a_threshold_that_is_never_reached_undoes_the_logged_compaction_and_its_rereading(replay):
    tokens, compactions = figures(replay("rereads", compact_at=10**6), "input_tokens", "compactions")
    assert compactions == 0
    # The undone re-reading is spread evenly over its ten turns, so they lag or lead the steady growth a little.
    assert tokens == pytest.approx(sum(growing(41)), rel=0.02)


def test_a_logged_compaction_goes_when_the_history_is_small_without_it(replay):
    assert figures(replay("rereads", keep_last=1), "compactions") == [0]
    # It compacted at 23,000 and later sent 30,000, so no threshold set it off, and a smaller prompt does not move it.
    assert figures(replay("rereads", keep_last=15), "compactions") == [1]
    assert figures(replay("rereads", fixed_tokens=1000), "compactions", "input_tokens") == [
        1, sum(REREADING) - 41 * 1000 + 21_000,
    ]  # fmt: skip


def test_observing_a_policy_counts_its_false_triggers(replay):
    report = replay("observed", policy="next", reread_tokens=0)
    # At 10,000 the summariser reads 9,000 and writes 500 (0.0345), and a turn saves 6,500 tokens (0.0195): 2 turns.
    # `ends` and `goes-on` get one. `miscounts` compacts at a true 8,000, and 8,500, with turns enough.
    # `huge` reads 3,000 (0.0165) to save 500 (0.0015), and still sends 15,500.
    assert figures(report, "compactions", "conversations_compacted", "break_even_turns") == [6, 5, 2]
    assert figures(report, "ended_before_break_even", "set_off_by_estimate", "false_triggers") == [2, 2, 4]
    assert figures(report, "pending_compactions", "stops", "warnings") == [1, 1, 4]
    assert figures(replay("observed", observe=True), "compact_at") == [10_000]
    assert figures(replay("observed", policy="old"), "compactions") == [0]


def test_a_policy_is_not_credited_with_the_logged_compactions_of_other_workloads(replay):
    report = replay(None, policy="next", reread_tokens=0)
    assert figures(report, "compactions") == [7]  # Its own six, and the one that `rereads` logged.
    assert "It would have compacted 6 times in 5 of" in " ".join(report.findings)


def test_days_choose_the_calls_that_count_but_not_the_history(replay, ledger):
    report = replay("midnight", since="2026-08-13", keep_last=1)
    [(actual,)] = ledger.rows("select sum(cost) from calls where workload = 'midnight' and day >= '2026-08-13'")
    assert figures(report, "calls", "actual_cost", "scenario_cost") == [2, actual, Decimal("0.024")]


def test_unpriced_usage_is_named_and_never_free(replay):
    report = replay("partly", keep_last=0)
    assert figures(report, "calls", "unpriced_calls", "scenario_cost") == [2, 2, Decimal("0.018")]
    assert "2 calls of unheard-of with 7,000 unpriced tokens" in report.warnings[0]

    report = replay("no-cache-rate", cache="on")
    assert figures(report, "scenario_cost", "saving", "is_recommended") == [None, None, False]
    assert "cache_read of plain, cache_write of plain" in report.warnings[0]


def test_retries_fees_and_calls_with_no_prompt_size_are_carried(replay):
    report = replay("odd", keep_last=0)
    # Four fees of 0.01 and 100 output tokens; 11,000 in as logged, and 3 × 3,000 with no history.
    expected = [4, Decimal("0.0745"), Decimal("0.0745"), Decimal("0.0685")]
    assert figures(report, "calls", "actual_cost", "baseline_cost", "scenario_cost") == expected
    report = replay("only-output", sweep=True, keep_last=1, clear_tool_results=1, tool_result_share=1, fresh_after=1)
    assert {row["scenario_cost"] for row in report.rows} == {Decimal("0.0015")}


def test_clearing_needs_tool_results_or_a_share(replay):
    with pytest.raises(TurnledgerError, match="--tool-result-share"):
        replay("short", clear_tool_results=1)
    # 3,000, then 4,000 − 500, then 5,000 − 1,000.
    assert figures(replay("short", clear_tool_results=1, tool_result_share=0.5), "input_tokens") == [10_500]


def test_pruned_calls_are_left_out_and_named(books):
    books.load([*conversation("w", growing(2)), *conversation("w", growing(3), name="d")], rates=RATES)
    books.project.prune(conversation="d")
    report = books.project.replay(page=False, output="report")
    assert figures(report, "actual_cost", "pruned_calls") == [Decimal("0.021"), 3]
    assert "3 pruned calls, costing $0.04" in report.warnings[0]
    books.project.prune(conversation="c")
    with pytest.raises(TurnledgerError, match=r"no priced call to replay.*5 pruned calls"):
        books.project.replay()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"workload": "lnog"}, TurnledgerError, "Did you mean long"),
        ({"since": "2030-01-01"}, TurnledgerError, "no priced call"),
        ({"policy": "nxet"}, TurnledgerError, "Did you mean next"),
        ({"workload": "short", "observe": True}, TurnledgerError, "nothing to observe"),
        ({"model": "no-such-model"}, TurnledgerError, "no rate for the model"),
        ({"thresholds": "40,000,60,000"}, UsageError, "--thresholds takes"),
        ({"model": ""}, UsageError, "a model's name"),
        ({"thresholds": 5}, UsageError, "--thresholds takes"),
        ({"clear_tool_results": 1, "tool_result_share": "most"}, UsageError, "from 0 to 1"),
        ({"reread_tokens": 5}, UsageError, "Give --compact-at too"),
        ({"page": "ledger.duckdb"}, UsageError, "must end in .html"),
    ],
    ids=str,
)
def test_a_replay_that_cannot_be_done_says_why(ledger, options, error, message):
    with pytest.raises(error, match=message):
        ledger.project.replay(**options)


def test_the_command_prints_rows_and_a_page_that_keeps_names_as_text(ledger):
    done = ledger.cli("replay", "--workload", HOSTILE, "--compact-at", "30k", "--sweep", "--format", "json")
    first = json.loads(done.stdout)[0]
    assert (first["scenario"], first["actual_cost"], first["conversations_touched"]) == ("compact at 30,000", "22.5", 1)
    assert "[[policies]]" in done.stderr
    page = (ledger.path / "out/replay.html").read_text()
    assert ("<script" in page, "&lt;script&gt;" in page, page.count('class="plot')) == (False, True, 2)
    assert "recommended" in ledger.cli("replay", "--sweep", "--no-page").stdout


def test_a_review_gets_the_worst_case_of_each_robust_lever_from_a_sample(books, monkeypatch):
    turns = script(seed=3, conversations=150)
    books.load(chat(turns, Provider(None)), rates=RATES_FILE)
    actual, cached = Provider(None), Provider(3600)
    chat(turns, actual), chat(turns, cached)

    def best_levers():
        with books.project._ledger.reading(Stage.RECONCILED) as (connection, settings):
            found = decisions.best_levers(connection, settings, date(2026, 8, 1), date(2026, 8, 31), ["chat", "none"])
        return {decision["topic"]: decision for decision in found}

    whole = best_levers()
    assert whole["cache"]["action"] == "Cache the whole prompt for an hour"
    assert whole["cache"]["saving"] == actual.bill - cached.bill
    swept = books.project.replay(sweep=True, page=False, output="report").rows
    assert whole["history"]["saving"] == min(row["saving"] for row in swept if row["is_recommended"])

    monkeypatch.setattr(decisions, "SAMPLE_CALLS", 1500)
    sampled = best_levers()
    assert sampled == best_levers()
    assert "a fixed sample of" in sampled["cache"]["evidence"]
    assert float(sampled["cache"]["saving"]) == pytest.approx(float(whole["cache"]["saving"]), rel=0.1)

    monkeypatch.setattr(decisions, "MOST_READ_CALLS", 1)
    one_day = best_levers()["cache"]
    by_day = "select count(*), count(distinct conversation_ref) from calls group by day order by 1 desc"
    calls, conversations = books.rows(by_day)[0]
    assert calls < 1500
    assert f"a fixed sample of {conversations} conversations" in one_day["evidence"]
    assert float(one_day["saving"]) == pytest.approx(float(whole["cache"]["saving"]), rel=0.1)


def test_searches_along_arrays_agree_with_plain_loops():
    draw = np.random.default_rng(1)
    for length in (1, 2, 3, 7, 8, 9, 100):
        values, levels = draw.integers(0, 20, (2, length)).astype(float)
        found = Peaks(values, length).first_reaching(levels, np.arange(length))
        assert list(found) == [
            next((row for row in range(start, length) if values[row] >= levels[start]), length)
            for start in range(length)
        ]
    assert list(follow(np.minimum(np.arange(1000) + 7, 1000), np.array([3]))) == list(range(3, 1000, 7))
