"""Replay predicts the bill of an application that really follows the other policy."""

from decimal import Decimal

import pytest

from books import Books
from chat_world import RATES_FILE, Block, Provider, block, chat, new_blocks, script, size
from turnledger.guard import Compacted, Count, Guard
from turnledger.replay import recorded

TURNS = script(seed=7)
COMPACT = {"compact_at": 24_000, "summary_tokens": 800, "reread_tokens": 1500}
HISTORY_LEVERS = [
    {},
    COMPACT,
    COMPACT | {"summariser": "uncached"},
    {"compact_at": 50_000, "summary_tokens": 2000, "reread_tokens": 0},
    {"keep_last": 3},
    {"keep_last": 0},
    {"clear_tool_results": 1},
    {"clear_tool_results": 4},
    {"fresh_after": 3600, "reread_tokens": 0},
    {"fixed_tokens": 1200},
    COMPACT | {"clear_tool_results": 5},
    COMPACT | {"keep_last": 12},
    COMPACT | {"keep_last": 9, "clear_tool_results": 4, "compact_at": 18_000},
    {"keep_last": 4, "fresh_after": 60, "reread_tokens": 100},
    {"keep_last": 6, "clear_tool_results": 2, "fresh_after": 900, "reread_tokens": 0},
    COMPACT | {"reread_tokens": 0, "clear_tool_results": 8, "fresh_after": 7200, "fixed_tokens": 2000},
]


def logged(folder, lifetime, **rules):
    books = Books(folder)
    books.load(chat(TURNS, Provider(lifetime), **rules), rates=RATES_FILE)
    return books


@pytest.fixture(scope="module")
def ledgers(tmp_path_factory):
    return {lifetime: logged(tmp_path_factory.mktemp("chat"), lifetime) for lifetime in (None, 300)}


def replay(books, **options):
    return books.project.replay(page=False, output="report", **options).rows[0]


def bill(lifetime, model="m1", **rules):
    provider = Provider(lifetime, model)
    events = chat(TURNS, provider, **rules)
    return provider.bill, [event for event in events if event.get("call_kind") == "compaction"]


@pytest.mark.parametrize("lifetime", [None, 300])
@pytest.mark.parametrize("levers", HISTORY_LEVERS, ids=str)
def test_history_levers_cost_exactly_what_the_provider_bills(ledgers, lifetime, levers):
    expected, compactions = bill(lifetime, **levers)
    row = replay(ledgers[lifetime], **levers)
    assert row["actual_cost"] == row["baseline_cost"] == bill(lifetime)[0]
    assert (row["scenario_cost"], row["compactions"]) == (expected, len(compactions))
    assert row["conversations_compacted"] == len({event["conversation_ref"] for event in compactions})
    assert bool(compactions) == ("compact_at" in levers)


@pytest.mark.parametrize(
    ("was", "lever", "becomes"),
    [
        (None, {"cache": "on"}, 300),
        (None, {"cache_lifetime": "1h"}, 3600),
        (300, {"cache": "off"}, None),
        (300, {"cache_lifetime": "1h"}, 3600),
        (300, {"cache_lifetime": "1m"}, 60),
    ],
)
@pytest.mark.parametrize("rules", [{}, COMPACT | {"clear_tool_results": 5}], ids=["alone", "together"])
def test_cache_levers_cost_exactly_what_the_provider_bills(ledgers, was, lever, becomes, rules):
    assert replay(ledgers[was], **lever, **rules)["scenario_cost"] == bill(becomes, **rules)[0]


def test_a_provider_that_caches_by_itself_in_blocks(books):
    books.load(chat(TURNS, Provider(300, is_automatic=True)), rates=RATES_FILE)
    for levers in ({}, {"keep_last": 3}, {"clear_tool_results": 4}, COMPACT):
        provider = Provider(300, is_automatic=True)
        chat(TURNS, provider, **levers)
        assert replay(books, **levers)["scenario_cost"] == provider.bill


def test_another_model_takes_its_own_rates_and_bands(ledgers):
    row = replay(ledgers[300], model="m2", **COMPACT)
    assert row["scenario_cost"] == bill(300, "m2", **COMPACT)[0]
    assert row["conversations_touched"] == 30


def test_a_threshold_replaces_the_logged_compactions(tmp_path):
    books = logged(tmp_path, 300, **COMPACT)
    # The summary and the re-reading are not given: they are measured from the log.
    for threshold in (24_000, 16_000, 45_000):
        row = replay(books, compact_at=threshold)
        assert row["baseline_cost"] == row["actual_cost"]
        assert (row["summary_tokens"], row["reread_tokens"]) == (800, pytest.approx(1500, abs=400))
        expected = bill(300, **COMPACT | {"compact_at": threshold})[0]
        assert abs(row["scenario_cost"] / expected - 1) < Decimal("0.02")
    assert replay(books, model="m2")["scenario_cost"] == bill(300, "m2", **COMPACT)[0]
    assert replay(books, cache="off")["scenario_cost"] == bill(None, **COMPACT)[0]


def test_the_size_of_a_batch_changes_nothing(ledgers, monkeypatch):
    whole = replay(ledgers[300], **COMPACT)
    monkeypatch.setattr(recorded, "BATCH_CALLS", 17)
    monkeypatch.setattr(recorded, "MOST_KEPT_CALLS", 0)
    assert replay(ledgers[300], **COMPACT) == whole


POLICY = """
[[policies]]
workload = "chat"
model = "m1"
version = "v1"
budget_tokens = 60000
output_reserve_tokens = 1000
warn_tokens = 20000
compact_tokens = 24000
stop_tokens = 50000
summary_tokens = 800
"""


def through_the_guard(books, provider):
    """The application counts 2% over the provider, and its summaries vary in length."""
    fixed, histories, turn = Block("fixed", 3000), {}, None

    def compact(request):
        history, new = request
        summary = block("summary", 600 + 100 * (turn.number % 5))
        return Compacted(([summary], new), response=provider.answer([fixed, *history], summary.tokens, turn.at))

    guard = Guard(
        books.path,
        workload="chat",
        model="m1",
        count=lambda request: Count(size([fixed, *request[0], *request[1]]) * 102 // 100),
        compact=compact,
        send=lambda request: provider.answer([fixed, *request[0], *request[1]], turn.reply, turn.at),
        clock=lambda: turn.at,
    )
    for turn in TURNS:
        request = histories.get(turn.conversation, []), new_blocks(turn)
        history, new = guard.call(request, conversation=turn.conversation, turn=turn.number).request
        histories[turn.conversation] = [*history, *new, block("reply", turn.reply)]
    books.write("rates.csv", RATES_FILE)
    books.project.load(books.path / "events")


@pytest.mark.parametrize("lifetime", [None, 300])
def test_replay_of_observed_traffic_predicts_its_cost_under_the_guard(tmp_path, lifetime):
    observed, enforced, provider = Books(tmp_path / "observed"), Books(tmp_path / "enforced"), Provider(lifetime)
    observed.write("turnledger.toml", f'{POLICY}mode = "observe"')
    through_the_guard(observed, Provider(lifetime))
    enforced.write("turnledger.toml", POLICY)
    through_the_guard(enforced, provider)

    predicted = replay(observed, observe=True)
    compactions = enforced.value("select count(*) from compactions")
    assert observed.value("select count(*) from compactions") == 0
    assert enforced.value("select sum(cost) from calls") == provider.bill
    assert abs(predicted["scenario_cost"] / provider.bill - 1) < Decimal("0.02")
    assert predicted["actual_cost"] > provider.bill * Decimal("1.2")
    assert compactions > 20
    assert predicted["compactions"] == pytest.approx(compactions, abs=1)
    assert enforced.rows("select finding from policy_findings") == []
