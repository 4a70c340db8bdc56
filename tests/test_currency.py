"""A ledger in euros whose rates are in dollars. 1,000 tokens of m1 cost $1."""

import csv
from datetime import date
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

import bill_files
from bill_files import Item
from books import event
from report_pages import Page
from spending import RATES, spend
from turnledger.errors import TurnledgerError

EURO = 'reporting_currency = "EUR"\n'
HEADER = "date,from,to,rate\n"
EXCHANGE = HEADER + "2026-07,USD,EUR,0.8\n2026-08-01,USD,EUR,0.9\n2026-08-31,EUR,USD,2\n"


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def ledger(module_books):
    """$40 in July, and in August $10 at 0.9 and $30 at 0.5. gpt-4o lists at $2.50 a million."""
    events = spend("07-01", "07-01", 10) + spend("07-31", "07-31", 30)
    events += spend("08-01", "08-01", 10) + spend("08-31", "08-31", 30)
    events = [record | {"provider": "acme"} for record in events] + spend(
        "07-02", "07-02", 1000, "listed", model="gpt-4o"
    )
    module_books.write("exchange_rates.csv", EXCHANGE)
    module_books.load(events, rates=RATES, settings=EURO)
    invoices = "month,provider,amount,currency\n2026-07,acme,36,EUR\n2026-08,acme,40,USD\n"
    module_books.project.load(module_books.write("invoice.csv", invoices))
    return module_books


def test_contract_and_list_prices_are_converted_at_their_days_rate(ledger):
    assert [cost for (cost,) in ledger.rows("select cost from calls order by day")] == [8, 2, 24, 9, 15]


def test_the_bridge_tells_the_exchange_rate_from_the_rates(ledger):
    assert dict(ledger.rows("select driver, amount from spend_bridge where amount <> 0")) == {
        "exchange_rates": -8,
        "ended_workloads": -2,
    }


def test_a_bill_that_ties_in_dollars_ties_in_euros(ledger):
    sql = "select billed_cost, status from bill_months where provider = 'acme' order by month"
    assert ledger.rows(sql) == [(36, "over_tolerance"), (24, "tied")]


def test_pages_and_exports_name_the_currency(ledger):
    page = Page(ledger.project.review("2026-08"))
    assert "€24.00" in page.text("headline")
    assert "Rates changed" not in page.text()
    assert [row[1:] for row in page.table("exchange-rates")] == [["USD", "10", "0.9", "9"], ["USD", "30", "0.5", "15"]]
    [listed] = [row for row in rows_of(ledger.project.export("focus")[0]) if row["x_Model"] == "gpt-4o"]
    assert (listed["BillingCurrency"], Decimal(listed["ListUnitPrice"]), Decimal(listed["ListCost"])) == ("EUR", 2, 2)
    charges = rows_of(ledger.project.export("chargeback", month="2026-08")[0])
    assert [(row["amount"], row["currency"]) for row in charges] == [("24", "EUR")]
    assert pq.read_metadata(ledger.project.export("parquet")[0]).metadata[b"currency"] == b"EUR"


def test_a_missing_rate_names_the_days_and_loses_nothing(books):
    books.write("exchange_rates.csv", HEADER + "2026-08-02,USD,EUR,0.9\n")
    with pytest.raises(TurnledgerError, match=r"USD to EUR for 2026-08-01, 2026-08-09 to 2026-08-10\."):
        books.load(spend("08-01", "08-10", 1), rates=RATES, settings=EURO)
    books.write("exchange_rates.csv", HEADER + "2026-08,USD,EUR,0.9\n")
    assert books.value("select sum(cost) from calls") == 9

    with pytest.raises(TurnledgerError, match=r"USD to EUR for 2026-06-01\."):
        books.project.run(books.write("invoice.csv", "month,provider,amount\n2026-06,acme,$5\n"))
    books.write("exchange_rates.csv", HEADER + "2026-06,USD,EUR,0.9\n2026-08,USD,EUR,0.9\n")
    books.write("turnledger.toml", EURO + '[[chargeback.shared]]\nname = "seats"\nmonth = "2026-08"\namount = 5\n')
    with pytest.raises(TurnledgerError, match="'seats' of 2026-08 is taken to be in USD"):
        books.project.export("chargeback")


def test_the_day_is_the_projects(books):
    books.write("exchange_rates.csv", HEADER + "2026-08,USD,EUR,0.9\n")
    books.load(spend("07-31", "07-31", 10), rates=RATES, settings=EURO + 'timezone = "Europe/Berlin"')
    assert books.value("select cost from calls") == 9


def test_only_a_real_overcharge_is_disputed_and_in_the_bills_currency(books):
    """Input is used while the dollar is cheap, and output once it is dear. Only the 5th's input is overcharged."""
    model, day = "claude-sonnet-4-5", date(2026, 8, 3)
    usage = [("03T10", 10**5, 0), ("03T20", 0, 10**5), ("05T10", 10**5, 0)]
    events = [event(at=f"2026-08-{at}:00:00Z", model=model, input=sent, output=back) for at, sent, back in usage]
    books.write(
        "exchange_rates.csv", HEADER + "2026-08-03,USD,EUR,0.8\n2026-08-04,USD,EUR,0.9\n2026-08-05,USD,EUR,0.7\n"
    )
    books.load(events, rates=f"model,input,output\n{model},2,8\n", settings=EURO + 'timezone = "Asia/Tokyo"')
    items = [Item(day, model, "input", 10**5, Decimal("0.2")), Item(day, model, "output", 10**5, Decimal("0.8"))]
    items.append(Item(date(2026, 8, 5), model, "input", 10**5, Decimal("0.25")))
    for name, content in bill_files.anthropic_api(items).items():
        books.project.load(books.write(f"bills/{name}", content))
    assert books.rows("select day(first_day), amount from bill_disputes") == [(5, Decimal("0.035"))]
    [row] = rows_of(books.project.export("dispute")[0])
    columns = "contracted_per_million", "billed_per_million", "amount", "currency"
    assert [row[column] for column in columns] == ["2", "2.5", "0.05", "USD"]
