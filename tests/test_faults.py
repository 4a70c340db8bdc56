"""Mistakes that other cost tools shipped, each in every format where it can occur."""

from datetime import date
from decimal import Decimal
from itertools import permutations

import pytest

from books import Books, event
from transcripts import assistant, minute, usage

RATES = """\
model,valid_from,service_tier,above_tokens,input,cache_read,cache_write,cache_write_long,output
m1,,,,3,,3.75,,15
reads,,,,2.5,1.25,,,10
lifetimes,,,,,,6.25,10,
banded,,,,3,,,,15
banded,,,200000,6,,,,22.5
tiered,,,,1,,,,
tiered,,priority,,2,,,,
tiny,,,,0.25,,,,1
falling,,,,5,,,,
falling,2026-08-21,,,4,,,,
"""
BEDROCK = "anthropic.claude-sonnet-4-5-20250929-v1:0"
SNAPSHOT_ORDERS = sorted(set(permutations([9, 9, 159])))


def as_event(case, call_id, input=0, output=0, read=0, write=0, long=0, agent=None, **more):
    counts = {"input": input + read + write + long, "output": output, "read": read, "write": write, "long": long}
    return event(conversation=case, request_id=call_id, stream=agent and f"agent-{agent}", **counts, **more)


@pytest.fixture(scope="module", params=[as_event, assistant], ids=["events", "claude-code"])
def call(request):
    return request.param


@pytest.fixture(scope="module")
def ledger(call, tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("faults"))
    priced = {
        "writes": {"input": 3, "write": 12_304, "output": 550},
        "reads": {"model": "reads", "input": 86, "read": 1920, "output": 300},
        "lifetimes": {"model": "lifetimes", "long": 344_139},
        "above": {"model": "banded", "input": 250_000, "output": 1000},
        "exactly": {"model": "banded", "input": 200_000, "output": 1000},
        "served": {"model": "tiered", "input": 1000, "service_tier": "default"},
        "tiny": {"model": "tiny", "input": 9, "output": 2},
        "global": {"model": f"global.{BEDROCK}", "input": 1_000_000},
        "regional": {"model": f"us.{BEDROCK}", "input": 1_000_000},
        "unlisted": {"model": "m1-turbo", "input": 700, "output": 7},
    }
    thinking = {"output_tokens_details": {"thinking_tokens": 24_882}}
    records = [call(case, f"msg_{case}", **fields) for case, fields in priced.items()]
    for n, order in enumerate(SNAPSHOT_ORDERS):
        records += [call(f"snapshots{n}", f"msg_s{n}", at=minute(0, at), output=out) for at, out in enumerate(order)]
    records += [
        call("first", "msg_a", at="2026-08-01T12:00:00Z", input=1000),
        call("first", "msg_b", at="2026-08-01T12:01:00Z", input=1000),
        call("agents", "msg_main", input=1000),
        call("agents", "msg_sub", input=400, agent="a1"),
        *[call("no_id", None, input=100)] * 3,
        call("twins", "msg_t1", at="2026-08-12T12:00:00.000Z", input=100),
        call("twins", "msg_t2", at="2026-08-12T12:00:00.013Z", input=100),
        call(
            "thinks", "msg_r", output=63_820, **(thinking if call is assistant else {"reasoning_tokens_actual": 24_882})
        ),
        call("falling", "msg_f1", model="falling", at="2026-08-20T12:00:00Z", input=1_000_000),
        call("falling", "msg_f2", model="falling", at="2026-08-22T12:00:00Z", input=1_000_000),
    ]
    books.write("logs/a.jsonl", records)
    books.write("logs/b.jsonl", [call("copy", f"msg_{name}", input=1000) for name in "abc"])
    books.write("rates.csv", RATES)
    assert books.project.load(books.path / "logs").rejected == 0
    return books


def of(books, case, columns):
    return books.rows(f"select {columns} from calls where conversation_ref = '{case}' order by all")


@pytest.mark.parametrize(
    ("case", "cost"),
    [
        pytest.param("writes", "0.054399", id="cache writes are not also input"),
        pytest.param("reads", "0.005615", id="cache reads are charged once"),
        pytest.param("lifetimes", "3.44139", id="long-lived writes take the long rate"),
        pytest.param("above", "1.5225", id="the long-context rate takes the whole request"),
        pytest.param("exactly", "0.615", id="the threshold itself stays at the base rate"),
        pytest.param("served", "0.001", id="the default tier is the standard one"),
        pytest.param("tiny", "0.00000425", id="no decimals are lost"),
        pytest.param("global", "3.00", id="a global routing prefix is kept"),
        pytest.param("regional", "3.30", id="a regional routing prefix is kept"),
        pytest.param("thinks", "0.9573", id="reasoning is part of output"),  # 63,820 x 15
        pytest.param("falling", "9", id="the past keeps its own rate"),
    ],
)
def test_cost(ledger, case, cost):
    assert of(ledger, case, "sum(cost)") == [(Decimal(cost),)]


@pytest.mark.parametrize("order", range(len(SNAPSHOT_ORDERS)))
def test_the_last_streaming_snapshot_is_kept(ledger, order):
    assert of(ledger, f"snapshots{order}", "output_tokens") == [(159,)]


def test_a_resumed_conversation_does_not_repeat_its_past(ledger):
    assert of(ledger, "first", "day, input_tokens") == [(date(2026, 8, 1), 1000)] * 2
    assert of(ledger, "copy", "request_id, turn_number, input_tokens") == [("msg_c", 3, 1000)]


def test_subagent_calls_count_in_their_own_stream(ledger):
    assert of(ledger, "agents", "stream, input_tokens") == [("agent-a1", 400), ("main", 1000)]


def test_a_missing_id_does_not_collide(ledger):
    assert of(ledger, "no_id", "count(*), sum(input_tokens)") == [(3, 300)]


def test_twins_with_different_ids_are_two_calls(ledger):
    assert of(ledger, "twins", "count(*)") == [(2,)]


def test_reasoning_is_not_added_to_output(ledger):
    assert of(ledger, "thinks", "output_tokens, reasoning_tokens") == [(63_820, 24_882)]


def test_an_unknown_model_neither_costs_nothing_nor_borrows_a_rate(ledger):
    assert of(ledger, "unlisted", "cost, unpriced_tokens, rate_source") == [(None, 707, "unpriced")]
    assert ledger.rows("select model, tokens from missing_rates where rate_source = 'unpriced'") == [("m1-turbo", 707)]


def test_a_backdated_rate_prices_the_past(books, call):
    assert books.load([call("c1", "msg_1", input=1_000_000)]).totals.cost is None
    books.write("rates.csv", "model,valid_from,input\nm1,2026-01-01,3.6\n")
    assert books.project.load().totals.cost == Decimal("3.6")


def test_every_view_cuts_the_month_in_the_projects_zone(books, call):
    books.load([call("c1", "msg_1", at="2026-02-01T04:08:00Z", input=10)])
    views = ("calls", "daily_spend", "daily_usage", "history_allocations")
    for zone, day in (("UTC", date(2026, 2, 1)), ("America/Los_Angeles", date(2026, 1, 31))):
        books.write("turnledger.toml", f'timezone = "{zone}"')
        assert books.rows(" union all ".join(f"select day from {view}" for view in views)) == [(day,)] * 4
        assert books.project.spend("day", output="rows").rows[0][0] == day


def test_the_requested_tier_is_not_priced(books):
    asked = {"estimate": 1000, "service_tier": "priority"}
    records = [event(request_id=name, **asked) for name in ("said", "silent")]
    records += [event(request_id="said", input=1000, service_tier="default"), event(request_id="silent", input=1000)]
    books.load(records, rates="model,service_tier,input\nm1,,1\nm1,priority,2\n")
    assert books.rows("select cost from calls") == [(Decimal("0.001"),)] * 2


def test_the_compaction_pass_is_not_hidden(books):
    passes = [usage(180_000, 3500, type="compaction"), usage(23_000, 1000, type="message")]
    books.load([assistant("c1", "msg_1", input=23_000, output=1000, iterations=passes)])
    assert of(books, "c1", "call_kind, turn_number, input_tokens, output_tokens") == [
        ("compaction", 1, 180_000, 3500),
        ("turn", 1, 23_000, 1000),
    ]


def test_spend_by_team_does_not_fan_out(books):
    records = [event(team="t1", model="a", input=3_000_000), event(team="t1", model="b", input=1_000_000)]
    books.load(records, rates="model,input\na,1\nb,1\n")
    assert books.rows("select team, sum(cost) from daily_spend group by team") == [("t1", 4)]
