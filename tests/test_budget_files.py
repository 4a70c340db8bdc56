"""budgets.csv and exchange_rates.csv, as people save and type them."""

from datetime import date
from decimal import Decimal

import duckdb
import pytest

from turnledger.budgets.budget_file import read_budgets
from turnledger.budgets.exchange_file import read_exchange_rates
from turnledger.errors import TurnledgerError
from turnledger.resources import read_sql
from turnledger.settings import Settings

EURO = Settings(reporting_currency="eur")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder, connection = tmp_path_factory.mktemp("files"), duckdb.connect()
    connection.execute("set timezone = 'UTC';" + read_sql("macros"))

    def read(reader, text, settings=None):
        path = folder / ("budgets.csv" if reader is read_budgets else "exchange_rates.csv")
        path.write_text(text, encoding="utf-8")
        return reader(path, settings or Settings(), connection)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "month,workload,amount\n2026-08,chat,1500\n",
        '\ufeffBudget 2026 (USD)\r\n\r\nPeriod,Workload,Budget,Owner\r\nAug-26, chat ,"$1,500",Kim\r\nTotal,,1500,\r\n',
        "Amount (USD);Month;Workload\n1.500,00;01.08.2026;chat\n;;\n",
        "month\tworkload\tamount\n# agreed in June\n8/1/2026\tchat\t1 500\n",
        "month,workload,amount,currency\n31/08/2026,chat,1500.00,usd",
        "month,workload,amount\n202608,chat,1.5E+03\n",
    ],
)
def test_a_budget_is_read_however_it_is_written(read, text):
    [row] = read(read_budgets, text)
    assert (row["month"], row["workload"], Decimal(row["amount"])) == (date(2026, 8, 1), "chat", 1500)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("month,workload,amount\n2026-08,chat,1.500\n", ":2: amount '1.500' could be thousands"),
        ("month,workload,amount\n2026-08,chat,-5\n2026-13,chat,5k\n", r"(?s):2: amount '-5'.*:3: amount.*:3: month"),
        ("month,workload,amount\n2026-08-12,chat,5\n", "is not a month"),
        ("month,workload,amount\n2026-08,chat,\n", "amount is blank"),
        ("month,workload,amount\n2026-08,,5\n", "names no workload or team"),
        ("month,workload,amount\n2026-08,chat,5\nAug 2026,Chat,5\n", ":3: Chat has a budget for 2026-08 on line 2"),
        ("month,workload,amount\n2026-08,chat,€5\n", "'EUR' is not USD"),
        ("month,workload,amount (GBP)\n2026-08,chat,5\n", ":1: 'GBP' is not USD"),
        ("In thousands\nmonth,workload,amount\n2026-08,chat,5\n", ":1: the remark says 'thousands'"),
        ("month,worklaod,amount\n2026-08,chat,5\n", "Did you mean workload"),
        ("month,workload,model,amount\n2026-08,chat,m1,5\n", "a budget is for a workload or a team"),
        ("workload,Jul,Aug\nchat,5,5\n", "one row per month"),
    ],
)
def test_a_doubtful_budget_is_refused_by_line(read, text, message):
    with pytest.raises(TurnledgerError, match=message):
        read(read_budgets, text)


def test_with_two_currencies_a_budget_must_name_its_own(read):
    with pytest.raises(TurnledgerError, match="could be in EUR or USD"):
        read(read_budgets, "month,amount\n2026-08,5\n", EURO)
    assert len(read(read_budgets, "month,amount_eur\n2026-08,5\n", EURO)) == 1


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("date,from,to,rate\n2026-07,USD,EUR,0.9\n2026-07,USD,JPY,150\n", [("07-01", "07-31", "0.9")]),
        ("Month;From;To;Rate\n01.07.2026;eur;usd;1,25\n", [("07-01", "07-31", "0.8")]),
        (
            "date,from,to,rate\n2026-07-06,USD,EUR,0.925\n2026-07-03,USD,EUR,0.9\n",
            [("07-03", "07-05", "0.9"), ("07-06", "07-12", "0.925")],
        ),
        ("date,from,to,rate,valid_until\n2026-01-01,USD,EUR,0.9,2027-01-01\n", [("01-01", "12-31", "0.9")]),
    ],
)
def test_how_long_an_exchange_rate_holds(read, text, periods):
    rows = read(read_exchange_rates, text, EURO)
    assert [
        (f"{row['first_day']:%m-%d}", f"{row['last_day']:%m-%d}", row["rate"].rstrip("0")) for row in rows
    ] == periods


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2026-07,USD,EUR,0\n", "is not an exchange rate"),
        ("2026-07,$,EUR,0.9\n", "currency's code"),
        ("03/07/2026,USD,EUR,0.9\n", "day-first or month-first"),
        ("2026-07,USD,EUR,0.9\n2026-07,USD,EUR,0.8\n", "another rate for 2026-07-01 on line 2"),
        ("2026-07,USD,EUR,0.9\n2026-08,USD,EUR,9.1\n", "Check the decimal mark"),
    ],
)
def test_a_doubtful_exchange_rate_is_refused(read, rows, message):
    with pytest.raises(TurnledgerError, match=message):
        read(read_exchange_rates, "date,from,to,rate\n" + rows, EURO)
