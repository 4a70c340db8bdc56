"""Each cause is planted, alone and mixed, in each format, and must come back at the amount planted."""

import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

import pytest

import bill_files
from bill_files import SECRETS, Item, cents
from books import event

RATES = {"input": Decimal(2), "cache_read": Decimal("0.2"), "output": Decimal(8)}
CLAUDE = ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "anthropic")
BEDROCK = ("claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws")
GPT = ("gpt-4.1-2025-04-14", "gpt-4.1", "openai")
# The writer, then the model as billed and as logged, and its provider.
FORMATS = {
    "openai_api": GPT, "openai_dashboard": GPT, "anthropic_api": CLAUDE, "anthropic_console": CLAUDE,
    "aws_cur": BEDROCK, "aws_focus": BEDROCK, "focus": CLAUDE, "invoice": CLAUDE,
}  # fmt: skip
PLANTS = ("rate", "unlogged_usage", "unbilled_usage", "timing", "rounding", "non_token", "unexplained")


def cost(kind, tokens, factor=1):
    return tokens * RATES[kind] * factor / 10**6


class Case:
    """Three days of one model: causes go on the first two, and the third keeps cases apart."""

    def __init__(self, draw, first_day, model, plants):
        self.days = [first_day + timedelta(offset) for offset in range(3)]
        # Multiples of 200,000 tokens cost whole cents at every rate here, so only planted rounding rounds.
        self.logged = {(day, kind): 200_000 * draw.randint(50, 90) for day in self.days for kind in RATES}
        self.expected = defaultdict(Decimal)
        billed, factors, extra = dict(self.logged), {}, []
        day, next_day, _ = self.days
        some = {plant: 200_000 * draw.randint(1, 20) for plant in PLANTS}
        if "unlogged_usage" in plants:
            billed[day, "input"] += some["unlogged_usage"]
            self.expected[day, "unlogged_usage"] = cost("input", some["unlogged_usage"])
        if "unbilled_usage" in plants:
            billed[day, "cache_read"] -= some["unbilled_usage"]
            self.expected[day, "unbilled_usage"] = -cost("cache_read", some["unbilled_usage"])
        if "timing" in plants:
            for at, sign in ((day, -1), (next_day, 1)):
                billed[at, "output"] += sign * some["timing"]
                self.expected[at, "timing"] = sign * cost("output", some["timing"])
        if "rate" in plants:
            factors[day, "input"] = Decimal("1.25")
            self.expected[day, "rate"] = cost("input", billed[day, "input"], Decimal("0.25"))
        if "non_token" in plants:
            extra.append(Item(day, None, None, 0, Decimal(draw.randint(1, 999)) / 100))
            self.expected[day, "non_token"] = extra[0].amount
        amounts = {key: cost(key[1], tokens, factors.get(key, 1)) for key, tokens in billed.items()}
        if "rounding" in plants:
            odd = draw.randint(1, 2000)  # Under half a cent, which the bill drops.
            self.logged[next_day, "input"] += odd
            billed[next_day, "input"] += odd
            self.expected[next_day, "rounding"] = -cost("input", odd)
        self.items = [Item(at, model, kind, billed[at, kind], amounts[at, kind]) for at, kind in billed] + extra

    def events(self, model):
        return [
            event(
                at=f"{day}T12:00:00Z", model=model, read=self.logged[day, "cache_read"],
                input=self.logged[day, "input"] + self.logged[day, "cache_read"], output=self.logged[day, "output"],
            )
            for day in self.days
        ]  # fmt: skip


@pytest.mark.parametrize("name", FORMATS)
def test_planted_causes_are_recovered(books, name):
    draw, (billed_as, logged_as, provider) = random.Random(name), FORMATS[name]
    itemised = PLANTS[:-1]
    mixes = [(), *((plant,) for plant in itemised), itemised, *(draw.sample(itemised, 3) for _ in range(6))]
    if name == "invoice":  # With no quantities, a day's opposite causes cannot be told apart from timing.
        mixes = [[plant for plant in mix if plant != "timing" or len(mix) == 1] for mix in mixes]
        mixes.append(("timing", "non_token"))
    cases = [Case(draw, date(2026, 6, 1) + timedelta(3 * n), billed_as, mix) for n, mix in enumerate(mixes)]
    expected = defaultdict(Decimal)
    for (day, cause), amount in (entry for case in cases for entry in case.expected.items()):
        is_blind = name == "invoice" and cause in PLANTS[:3]
        expected[day, "unexplained" if is_blind else cause] += amount
    for file, text in getattr(bill_files, name)([item for case in cases for item in case.items]).items():
        books.write(f"bills/{file}", text)
    # The invoice is $12.34 more than the days of June, and nothing says why.
    if name != "invoice":
        june = sum(item.amount for case in cases for item in case.items if item.day.month == 6)
        books.write("bills/june.csv", f"month,provider,amount\n2026-06,{provider},{cents(june) + Decimal('12.34')}\n")
        expected[date(2026, 6, 30), "unexplained"] = Decimal("12.34")
    rates = f"model,above_tokens,input,cache_read,output\n{logged_as},0,2,0.2,8\n{logged_as},10,2,0.2,8\n"
    books.load([record for case in cases for record in case.events(logged_as)], rates=rates)
    assert books.project.load(books.path / "bills").rejected == 0

    found = books.rows("select day, cause, amount, provider, model from bill_differences")
    assert {(day, cause): amount for day, cause, amount, *_ in found} == expected
    assert {tuple(row[3:]) for row in found} <= {(provider, logged_as), (provider, None)}
    ledger = (books.path / "ledger.duckdb").read_bytes()
    stored = str(books.rows("select * from bill_rows"))
    assert [secret for secret in SECRETS.values() if secret in stored or secret.encode() in ledger] == []


@pytest.fixture(scope="module")
def reasons(module_books):
    """One story a day, two days apart. List prices of the model: $3 input, $15 output."""
    model, other = "claude-sonnet-4-5", "claude-haiku-4-5"

    def call(day, **fields):
        usual = {"model": model, "input": 100_000, "output": 0, "read": 0}
        return event(at=f"2026-08-{day:02}T12:00:00Z", **usual | fields)

    def line(day, tokens, amount, name=model, kind="input"):
        return Item(date(2026, 8, day), name, kind, tokens, Decimal(amount))

    compacted = {"compaction_triggered": True, "post_compaction_tokens_estimated": 10_000, "estimate": 100_000}
    module_books.load(
        [
            call(2), call(3), call(5, service_tier="batch"), call(7),
            call(9, conversation="c", turn=1, input=10_000, actual_basis="post_compaction", **compacted),
            call(11, model="private"), call(13, model=other), call(20), call(20, model="gpt-4.1"),
        ],
        rates=f"model,service_tier,input,output\n{model},standard,2.40,12\n{model},batch,1.20,6\n{other},,1,5\n",
        settings='[[sources]]\npath = "seats.jsonl"\nbilling = "subscription"\n',
    )  # fmt: skip
    module_books.write("seats.jsonl", [call(2, input=77_000, workload="seats")])
    items = [
        line(1, 50_000, "0.15"), line(2, 100_000, "0.30"), line(3, 100_000, "0.30"), line(5, 100_000, "0.24"),
        line(7, 100_000, "0.264"), line(9, 110_000, "0.264"), line(9, 10_000, "0.12", kind="output"),
        line(11, 100_000, "0.50", "private"), line(13, 100_000, "0.10", "claude-haiku-5"),
    ]  # fmt: skip
    files = [module_books.write(name, text) for name, text in bill_files.anthropic_api(items).items()]
    module_books.project.load()
    module_books.project.load(files)
    return module_books


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        (1, [("unlogged_usage", "0.15", "outside_logs")]),
        (2, [("rate", "0.06", "billed_at_list")]),  # The subscription's call of that day stays out.
        (5, [("rate", "0.12", "batch_as_standard")]),
        (7, [("rate", "0.024", "regional_uplift")]),
        (9, [("unlogged_usage", "0.36", "hidden_compaction")]),
        (11, [("unexplained", "0.50", "unpriced")]),
        (13, [("unbilled_usage", "-0.10", None), ("unlogged_usage", "0.10", None)]),  # Similar names do not meet.
        (20, [("timing", "-0.24", "not_billed_yet")]),  # OpenAI sent no bill, so its call is in no difference.
    ],
)
def test_the_likely_reason_is_named(reasons, day, expected):
    found = reasons.rows(f"select cause, amount, reason from bill_differences where day(day) = {day} order by cause")
    assert found == [(cause, Decimal(amount), reason) for cause, amount, reason in expected]


def test_what_no_bill_covers_is_not_a_tie(reasons):
    assert dict(reasons.rows("select provider, status from bill_months")) == {
        "anthropic": "over_tolerance",  # $1.324 of gaps, against the default tolerance of $1.
        "openai": "no_bill",
    }


def test_the_dispute_sheet_has_one_row_for_a_run_of_days(reasons):
    done = reasons.cli("export", "dispute", "--month", "2026-08", "--out", "sheet.csv")
    assert done.returncode == 0
    assert (reasons.path / "sheet.csv").read_text().splitlines()[:2] == [
        "first_day,last_day,provider,model,service_tier,token_class,tokens,contracted_per_million,billed_per_million,"
        "amount,rate_source,reason,currency",
        "2026-08-02,2026-08-03,anthropic,claude-sonnet-4-5,standard,input,200000,2.4,3,0.12,contract,billed_at_list,USD",
    ]
