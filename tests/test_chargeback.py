"""Every cent of a month lands on one owner. At these rates, 1,000 tokens of m1 cost 1 and of m2 cost 2."""

import csv
import random
import shutil
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from bill_files import openai_times
from books import Books, event
from report_pages import Page
from turnledger.errors import TurnledgerError

RATES = "model,input,output\nm1,1000,1000\nm2,2000,2000\n"


def call(workload, tokens, day="2026-08-12", **fields):
    return event(workload=workload, input=tokens, output=0, at=f"{day}T12:00:00Z", provider="openai", **fields)


def shared(name, amount, month="2026-08", key=None):
    spread = f'spread_by = "{key}"\n' if key else ""
    return f'[[chargeback.shared]]\nname = "{name}"\nmonth = "{month}"\namount = {amount}\n{spread}'


def lines(books, month=None, **wanted):
    [path] = books.project.export("chargeback", month=month)
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if wanted.items() <= row.items()]


def amounts(books, month=None, **wanted):
    return [(row["workload"], row["amount"]) for row in lines(books, month, **wanted)]


def bill(books, **months):
    rows = "".join(f"2026-{month[1:]},OpenAI,{amount}\n" for month, amount in months.items())
    books.project.load(books.write("invoice.csv", "month,provider,amount\n" + rows))


def test_a_team_with_two_models_is_charged_once_and_every_month_is_covered(books):
    events = [call("chat", 3000, team="care"), call("chat", 500, team="care", model="m2")]
    books.load([*events, call("chat", 7000, "2026-07-03")], rates=RATES)
    assert [(row["month"], row["team"], row["amount"], row["calls"]) for row in lines(books)] == [
        ("2026-07-01", "", "7", "1"),
        ("2026-08-01", "care", "4", "2"),
    ]
    assert amounts(books, "2026-08") == [("chat", "4")]
    with pytest.raises(TurnledgerError, match=r"nothing in 2026-09\. Its months are 2026-07, 2026-08"):
        lines(books, "2026-09")


def test_spare_cents_go_to_the_largest_remainder_then_by_name(books):
    # Each costs 0.005, and 0.015 rounds to 0.02.
    settings = shared("commitment", 100) + shared("credit", "-0.05")
    books.load([call(name, 5) for name in "cab"], rates=RATES, settings=settings)
    assert amounts(books, charge="direct") == [("a", "0.01"), ("b", "0.01"), ("c", "0")]
    assert amounts(books, name="commitment") == [("a", "33.34"), ("b", "33.33"), ("c", "33.33")]
    assert amounts(books, name="credit") == [("a", "-0.02"), ("b", "-0.02"), ("c", "-0.01")]


def test_yen_are_charged_whole_and_stay_so_once_signed(books):
    # Each costs 10.5, and 31.5 rounds to 32. The bill is 8.5 above that, which rounds to 9.
    settings = 'currency = "JPY"\n' + shared("commitment", 100)
    books.load([call(name, 10500, "2026-08-31") for name in "cab"], rates=RATES, settings=settings)
    bill(books, m08=40)
    for _ in ("open", "closed"):
        assert amounts(books, charge="direct") == [("a", "11"), ("b", "11"), ("c", "10")]
        assert amounts(books, name="commitment") == [("a", "34"), ("b", "33"), ("c", "33")]
        assert amounts(books, charge="bill") == [("a", "3"), ("b", "3"), ("c", "3")]
        books.project.close("2026-08")
    assert "We spent 32 JPY" in Page(books.project.review("2026-08")).text("headline")


def test_random_shares_add_up_and_are_within_a_cent_of_exact(books):
    draw = random.Random(7)
    tokens = {f"w{number}": draw.randint(1, 10 ** draw.randint(1, 9)) for number in range(40)}
    cents = {f"c{number}": draw.randint(-(10**11), 10**11) // 10 ** draw.randint(0, 9) for number in range(30)}
    settings = "".join(shared(name, Decimal(amount) / 100) for name, amount in cents.items())
    books.load([call(*pair) for pair in tokens.items()], rates=RATES, settings=settings)
    rows = lines(books, charge="shared")
    for name, amount in cents.items():
        shares = {row["workload"]: Fraction(row["amount"]) * 100 for row in rows if row["name"] == name}
        assert sum(shares.values()) == amount
        assert all(abs(shares[w] - Fraction(amount * tokens[w], sum(tokens.values()))) < 1 for w in shares)


def test_each_key_gives_its_own_shares_before_and_after_pruning(books):
    def turn(team, model, history):
        parts = {"estimate": 1000, "fixed": 100, "new": 900 - history}
        return call("chat", 1000, team=team, model=model, conversation=team, turn=2, **parts)

    settings = "[retention]\ndays = 30\n" + "".join(shared(key, 60, key=key) for key in ("cost", "tokens", "history"))
    events = [turn("a", "m1", 500), turn("b", "m2", 100), call("later", 1000, "2026-12-01")]
    books.load(events, rates=RATES, settings=settings)
    before = lines(books, "2026-08")
    assert {(row["team"], row["name"]): row["amount"] for row in before} == {
        ("a", ""): "1", ("a", "cost"): "20", ("a", "tokens"): "30", ("a", "history"): "50",
        ("b", ""): "2", ("b", "cost"): "40", ("b", "tokens"): "30", ("b", "history"): "10",
    }  # fmt: skip
    assert books.project.prune().calls == 2
    assert lines(books, "2026-08") == before


def test_unpriced_usage_is_shown_and_is_never_a_weight_of_nothing(books):
    books.load([call("a", 1000), call("b", 3000, model="nobody-knows")], rates=RATES)
    bill(books, m08=9)
    assert [(row["workload"], row["charge"], row["amount"], row["unpriced_tokens"]) for row in lines(books)] == [
        ("a", "direct", "1", "0"),
        ("b", "direct", "", "3000"),
        ("", "unallocated", "8", ""),
    ]
    books.write("turnledger.toml", '[chargeback]\nspread_by = "tokens"\n')
    assert amounts(books, charge="bill") == [("a", "2"), ("b", "6")]

    written = (books.path / "out/chargeback-all.csv").read_bytes()
    books.write("turnledger.toml", shared("x", 1) + shared("y", 1, key="history") + shared("z", 1, "2026-01"))
    done = books.cli("export", "chargeback")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "'x' cannot be spread by cost over 2026-08, because some of that month's usage has no price" in done.stderr
    assert "'y' cannot be spread by history over 2026-08, because that key sums to nothing" in done.stderr
    assert "'z' cannot be spread over 2026-01, which has no calls" in done.stderr
    assert (books.path / "out/chargeback-all.csv").read_bytes() == written


def test_a_month_comes_to_its_bill_and_a_bill_without_logs_is_nobodys(books):
    books.load([call("a", 1000), call("b", 3000), call("a", 5000, "2026-09-02")], rates=RATES)
    bill(books, m06=50, m08=6)
    assert [(row["month"][:7], row["workload"], row["charge"], row["amount"]) for row in lines(books)] == [
        ("2026-06", "", "unallocated", "50"),
        ("2026-08", "a", "direct", "1"),
        ("2026-08", "a", "bill", "0.5"),
        ("2026-08", "b", "direct", "3"),
        ("2026-08", "b", "bill", "1.5"),
        ("2026-09", "a", "direct", "5"),
    ]
    books.write("turnledger.toml", "[chargeback]\nspread_bills = false\n")
    assert amounts(books, "2026-08") == [("a", "1"), ("b", "3"), ("", "2")]


def test_a_usage_report_alone_charges_nothing(books):
    result = {"object": "organization.usage.completions.result", "model": "m1", "input_tokens": 9000}
    buckets = [openai_times(date(2026, month, 12)) | {"results": [result | {"output_tokens": 0}]} for month in (6, 8)]
    books.load([call("a", 1000)], rates=RATES)
    books.load([{"data": buckets, "has_more": False}], name="usage.json")
    assert books.value("select sum(amount) from bill_differences") >= 8
    assert amounts(books) == [("a", "1")]


@pytest.fixture(scope="module")
def summer(module_books):
    events = [call("a", 1000, "2026-07-01"), call("b", 3000, "2026-07-31"), call("a", 5000, "2026-08-31")]
    module_books.load([*events, call("a", 1000, "2026-09-02")], rates=RATES, settings=shared("seats", 8, "2026-07"))
    module_books.project.reconcile()
    return module_books.path


@pytest.mark.parametrize("billed", [None, 24])
def test_a_closed_month_stays_as_signed_and_late_calls_are_charged_once(summer, tmp_path, billed):
    books = Books(shutil.copytree(summer, tmp_path / "project"))
    if billed:
        bill(books, m07=billed)
    assert books.project.close("2026-07").cost == 4
    july = lines(books, "2026-07")
    assert {row["status"] for row in july} == {"closed"}
    assert sum(Decimal(row["amount"]) for row in july) == (billed or 4) + 8

    books.load([call("c", 20000, "2026-07-15")], name="logs/late.jsonl")
    assert lines(books, "2026-07") == july
    given_back = [("a", "-5"), ("b", "-15")] if billed else []
    for _ in ("open", "closed"):
        assert amounts(books, "2026-08", for_month="2026-07-01") == [*given_back, ("c", "20")]
        assert amounts(books, "2026-08", for_month="2026-08-01") == [("a", "5")]
        books.project.close("2026-08")

    books.write("turnledger.toml", 'currency = "EUR"')
    with pytest.raises(TurnledgerError, match="2026-07 was closed in USD"):
        lines(books)


def test_a_late_bill_and_an_edited_shared_cost_are_booked_and_shown_once(summer, tmp_path):
    books = Books(shutil.copytree(summer, tmp_path / "project"))
    books.project.close("2026-07")
    july = lines(books, "2026-07")
    books.write("turnledger.toml", shared("seats", 4, "2026-07"))
    bill(books, m07=24)
    for _ in ("open", "closed"):
        assert lines(books, "2026-07") == july
        assert amounts(books, "2026-08", charge="shared") == [("a", "-1"), ("b", "-3")]
        assert amounts(books, "2026-08", charge="bill") == [("a", "5"), ("b", "15")]
        [late] = Page(books.project.review("2026-08")).table("late-bills")
        assert late[-4:] == ["24", "4", "20", "openai"]
        books.project.close("2026-08")
    assert amounts(books, "2026-09") == [("a", "1")]
    assert books.rows("select month(booked_in), is_closed from late_bills") == [(8, True)]
    with pytest.raises(TurnledgerError, match="Reopen 2026-08 first"):
        books.project.close("2026-07", reopen=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (shared("a", 1, "August"), r"toml:3: chargeback.shared\[1\].month is not a month"),
        (shared("a", "1.005"), "amount is not valid"),
        (shared("a", 1, key="seats"), "'cost', 'tokens' or 'history'"),
        (shared("a", 1) + shared("a", 2), "'a' twice in 2026-08"),
        (shared("a", 1) + "spreadby = 1", "Did you mean spread_by"),
    ],
)
def test_a_bad_shared_cost_is_named(books, settings, message):
    books.write("turnledger.toml", settings)
    with pytest.raises(TurnledgerError, match=message):
        books.project.export("chargeback")
