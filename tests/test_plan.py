"""Plans against published figures and hand arithmetic."""

import csv
import io
import json
from decimal import Decimal

import pytest

from books import Books, event
from turnledger import Project
from turnledger.errors import TurnledgerError, UsageError

RATES = {"input_rate": 3, "output_rate": 15}
SUPPORT = {"system": 900, "tools": 1200, "rag": 3000, "user": 150, "reply": 400, "turns": 8}
SUPPORT_OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in (SUPPORT | RATES).items()]


@pytest.fixture
def plan(tmp_path):
    return lambda **options: Project(tmp_path).plan(page=False, output="report", **options)


def figures(report, *names):
    return [report.rows[0][name] for name in names]


def test_the_published_support_assistant_in_an_empty_folder(books):
    done = books.cli("plan", *SUPPORT_OPTIONS, "--conversations-per-day", "10,000", "--format", "json")
    first, *others = json.loads(done.stdout)
    assert [first[f"{name}_tokens"] for name in ("input", "output", "peak")] == [57_400, 3200, 9500]
    periods = ("conversation", "thousand", "day", "month")
    assert [first[f"cost_per_{name}"] for name in periods] == ["0.2202", "220.2", "2202", "66060"]
    shares = [f"{first[f'peak_{part}_share']:.1%}" for part in ("system", "tools", "retrieval", "conversation")]
    assert shares == ["9.5%", "12.6%", "31.6%", "46.3%"]
    costs = {row["scenario"]: row["cost_per_conversation"] for row in others}
    assert costs["half the retrieval"] == "0.1842"
    assert [costs[f"rates {tier}"] for tier in ("3 / 15", "1 / 5", "0.25 / 1.25")] == ["0.2202", "0.0734", "0.01835"]
    assert [path.name for path in books.path.rglob("*")] == ["out", "plan.html"]
    page = (books.path / "out/plan.html").read_text()
    assert ("$66,060.00" in page, "index.html" in page) == (True, False)


def test_the_table_and_csv_start_with_the_plan(books):
    arguments = ("plan", *SUPPORT_OPTIONS, "--keep-last", 3, "--no-page")
    # The window holds 1, 2, 3 and then 4 exchanges: 8 × 5,250 + (1 + 2 + 5 × 3) × 550.
    assert next(csv.DictReader(io.StringIO(books.cli(*arguments, "--format", "csv").stdout)))["input_tokens"] == "51900"
    assert "51,900" in books.cli(*arguments).stdout.splitlines()[2]


@pytest.mark.parametrize(
    ("change", "cost"),
    [
        ({"rag": 1500}, "0.1842"),
        ({"rag_every_turn": True}, "0.4722"),
        # Dropping each retrieval after its turn sends as much as retrieving once.
        ({"rag_every_turn": True, "clear_tool_results": 1}, "0.2202"),
        ({"fixed_tokens": 3600}, "0.1842"),
        # 8 × 5,250 in.
        ({"gap": "2h", "fresh_after": "1h"}, "0.174"),
        # 9,100 written at 3.75 and the other 48,300 read at 0.30.
        ({"cache": "on"}, "0.096615"),
        # Turns further apart than the lifetime write all 57,400; with an hour's, 9,100 at 6.
        ({"cache": "on", "gap": "6m"}, "0.26325"),
        ({"cache_lifetime": "1h", "gap": "6m"}, "0.11709"),
        # Turn 6 would be 8,000. The summariser reads 7,850 and writes 200; turns 6 to 8 send 5,550, 6,100 and 6,650.
        ({"compact_at": 8000, "summary_tokens": 200, "reread_tokens": 100}, "0.2247"),
    ],
    ids=str,
)
def test_levers_on_the_support_assistant(plan, change, cost):
    assert figures(plan(**SUPPORT | RATES | change), "cost_per_conversation") == [Decimal(cost)]


@pytest.mark.parametrize(("keep_last", "tokens", "cost"), [(None, 99_000, "0.00585"), (3, 31_000, "0.00245")])
def test_the_published_chat_with_no_fixed_prompt(plan, keep_last, tokens, cost):
    report = plan(user=200, reply=300, turns=20, input_rate="0.05", output_rate=0.15, keep_last=keep_last)
    assert figures(report, "input_tokens", "cost_per_conversation", "cost_per_month") == [tokens, Decimal(cost), None]


@pytest.mark.parametrize(("growth", "tokens", "cost"), [(1000, 45e6, 22.5), (3000, 135e6, 67.5)])
def test_the_published_agent_of_300_turns(plan, growth, tokens, cost):
    report = plan(user=growth, reply=0, turns=300, input_rate=5, output_rate=25, cache_read_rate="0.50")
    sent, read_cost, write_cost = figures(report, "input_tokens", "cache_read_cost", "cache_write_cost")
    assert (sent, float(read_cost)) == (pytest.approx(tokens, rel=0.01), pytest.approx(cost, rel=0.01))
    assert write_cost == Decimal(300 * growth) * Decimal("6.25") / 10**6


def test_each_further_call_of_a_turn_adds_a_reply_and_a_tool_result(plan):
    report = plan(system=1000, user=100, reply=50, turns=2, calls_per_turn=3, tool_result=200, **RATES)
    sent = 1100 + 1350 + 1600 + 1750 + 2000 + 2250
    assert figures(report, "calls", "input_tokens", "output_tokens", "peak_tokens") == [6, sent, 300, 2300]


def test_retrieval_on_every_turn_is_its_own_part_of_the_peak(plan):
    report = plan(**SUPPORT | RATES, rag_every_turn=True, keep_last=2)
    assert figures(report, "peak_retrieval_tokens", "peak_conversation_tokens") == [9000, 1650]


def test_a_model_takes_the_contract_of_the_day_and_its_bands(plan, tmp_path):
    rows = ["model,valid_from,above_tokens,input,output", "m1,,,3,15", "m1,,8000,6,30", "m1,2026-09-01,,1,5"]
    (tmp_path / "rates.csv").write_text("\n".join(rows))
    # Turns 7 and 8 send 17,650 in the dearer band and get 800: 0.05295 + 0.012 more.
    assert figures(plan(**SUPPORT, model="m1", on="2026-08-31"), "cost_per_conversation") == [Decimal("0.28515")]
    assert figures(plan(**SUPPORT, model="M1", on="2026-09-01"), "input_rate") == [1]

    cached = plan(**SUPPORT, model="m1", cache="on")
    assert figures(cached, "cost_per_conversation", "cache_read_cost") == [None, None]
    assert "cache_read of m1" in cached.warnings[0]


def test_a_listed_model_takes_the_discount_and_warns_past_its_window(plan, tmp_path):
    (tmp_path / "turnledger.toml").write_text("[discounts]\nopenai = 20")
    report = plan(user=10_000, reply=0, turns=14, model="gpt-4o", on="2026-08-01")
    # 1,050,000 tokens at 2.50 less a fifth. Turns 13 and 14 pass 128,000.
    assert figures(report, "cost_per_conversation", "calls_past_window") == [Decimal("2.1"), 2]
    assert "past the context window of 128,000" in report.warnings[0]
    assert plan(**SUPPORT, **RATES, window=9500).warnings == []
    assert "1 of 8 calls" in plan(**SUPPORT, **RATES, window=9499).warnings[0]


def test_a_model_with_no_write_price_caches_at_its_input_rate_and_only_for_the_short_lifetime(plan, tmp_path):
    (tmp_path / "rates.csv").write_text("model,input,cache_read,output\ngpt-4o,1,0.5,5")
    # 9,100 at the contract's 1 rather than the list's 2.50, and 48,300 read.
    assert figures(plan(**SUPPORT, model="gpt-4o", cache="on"), "cost_per_conversation") == [Decimal("0.04925")]
    report = plan(**SUPPORT, model="gpt-4o", cache_lifetime="2h", gap="1h")
    assert figures(report, "cost_per_conversation") == [Decimal("0.0734")]
    assert "no cache_write_long rate" in report.warnings[0]


def test_defaults_and_models_come_from_the_ledger(tmp_path):
    books = Books(tmp_path)
    turns = [
        event(
            at=f"2026-08-{day}T12:0{turn}:00Z", workload="support", conversation=f"c{day}-{number}", turn=turn,
            fixed=5100, input=4700 + 550 * turn, output=400,
        )
        for day in (11, 12) for number in range(3) for turn in range(1, 9)
    ]  # fmt: skip
    other = event(workload="other", model="m2", input=10, output=1)
    books.load([*turns, other], rates="model,input,output,cache_read,cache_write\nm1,3,15,1,3\nm2,1,5,1,1")

    frame = books.project.plan(workload="support", page=False)
    assert list(frame.loc[0, ["cost_per_conversation", "cost_per_day"]]) == [Decimal("0.2202"), Decimal("0.6606")]
    assert list(frame.iloc[-1][["scenario", "cost_per_conversation"]]) == ["m2", Decimal("0.0734")]
    assert "$0.2202 each on average" in frame.attrs["assumptions"][1]
    assert books.project.plan(workload="support", turns=1, page=False).loc[0, "input_tokens"] == 5250


def test_busy_conversations_share_their_system_prompt_and_tools(books):
    def shared(volume):
        sizes = {"system": 900, "tools": 1200, "rag": 3000, "user": 150, "reply": 400, "turns": 1}
        frame = books.project.plan(**sizes, input_rate=3, output_rate=15, conversations_per_day=volume, page=False)
        return list(frame[frame["scenario"].str.contains("shared")]["cost_per_conversation"])

    # 2,100 read at 0.3, 3,150 written at 3.75 and 400 out at 15.
    assert (shared(10_000), shared(10)) == ([Decimal("0.0184425")], [])


def test_a_summary_that_shrinks_nothing_is_named(books):
    options = {"user": 1000, "reply": 0, "turns": 3, "input_rate": 3, "output_rate": 15, "page": False}
    [warning] = books.project.plan(**options, compact_at=3000, summary_tokens=5000).attrs["warnings"]
    assert "would not shrink 1 turn" in warning


def test_a_workload_is_planned_at_its_own_tier(books):
    call = event(workload="nightly", conversation="c", turn=1, fixed=0, input=1000, output=100, service_tier="batch")
    books.load([call], rates="model,service_tier,input,output\nm1,,3,15\nm1,batch,1.5,7.5")
    assert books.project.plan(workload="nightly", page=False).loc[0, "cost_per_conversation"] == Decimal("0.00225")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rag_every_turn": "no"}, "True or False"),
        ({"rag": None, "rag_every_turn": True}, "Give --rag too"),
        ({"turns": None}, "needs --turns"),
        ({"output_rate": None}, "needs --output-rate"),
        ({"turns": 0}, "--turns takes a whole number from 1"),
        ({"turns": 600_000, "calls_per_turn": 2}, "at most 1,000,000 calls"),
        ({"system": "1.200"}, "--system takes a whole number"),
        ({"input_rate": "0,25"}, "--input-rate takes a price"),
        ({"input_rate": "nan"}, "--input-rate takes a price"),
        ({"conversations_per_day": "10.000"}, "--conversations-per-day takes"),
        ({"gap": "soon"}, "--gap takes a time"),
        ({"model": "gpt-4o"}, "not both"),
        ({"summary_tokens": 500}, "Give --compact-at too"),
        ({"tool_result": 500}, "Give --calls-per-turn too"),
        ({"cache": "off", "cache_lifetime": "1h"}, "no effect"),
        ({"keep_lats": 3}, "keep_lats is not an option"),
    ],
    ids=str,
)
def test_a_plan_that_makes_no_sense_is_refused(plan, change, message):
    with pytest.raises(UsageError, match=message):
        plan(**SUPPORT | RATES | change)


def test_an_unknown_model_or_a_missing_ledger_is_named(plan):
    with pytest.raises(TurnledgerError, match="no rate for the model 'no-such-model'"):
        plan(**SUPPORT, model="no-such-model")
    with pytest.raises(TurnledgerError, match="takes its defaults from a ledger"):
        plan(workload="support")
