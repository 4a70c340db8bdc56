"""FOCUS files and workbooks, read back by other readers than those that wrote them."""

import csv
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow.parquet
import pytest
from python_calamine import CalamineWorkbook

from books import event
from turnledger.errors import TurnledgerError, UsageError
from turnledger.exports import focus, writers
from turnledger.exports.views import SHEETS
from turnledger.resources import read_sql

NAMES = ["=1+1", "+1", "-1", "@sum(1)", "<r><t>x&</t></r>", "007"]
SETTINGS = """
timezone = "America/Los_Angeles"
[discounts]
anthropic = 10
[retention]
days = 30
[[sources]]
path = "plan.jsonl"
billing = "subscription"
"""
MANDATORY = {
    "BilledCost", "BillingAccountId", "BillingAccountName", "BillingCurrency", "BillingPeriodStart",
    "BillingPeriodEnd", "ChargeCategory", "ChargeDescription", "ChargePeriodStart", "ChargePeriodEnd",
    "ContractedCost", "EffectiveCost", "InvoiceIssuerName", "ListCost", "PricingQuantity", "PricingUnit",
    "ProviderName", "PublisherName", "ServiceCategory", "ServiceName",
}  # fmt: skip


@pytest.fixture(scope="module")
def filled(module_books):
    haiku = {"model": "claude-haiku-4-5", "input": 100_000, "output": 0}
    events = [
        event(workload="own", team="care", input=2_000_000, output=500_000),
        event(workload="listed", **haiku),
        event(workload="contracted", model="gpt-4.1", input=100_000, output=0),
        event(workload="search", model="claude-haiku-4-5", input=0, output=0, web_searches_actual=3),
        event(workload="unpriced", model="nobody-knows", input=700, output=0),
        event(workload="pruned", conversation="old", at="2026-03-08T20:00:00Z", **haiku),
        *(event(workload=name, team=name, input=1_000_000, output=0) for name in NAMES),
    ]
    module_books.load(events, rates="model,input,output\nm1,3,15\ngpt-4.1,1.5,6\n", settings=SETTINGS)
    module_books.load([event(workload="plan", input=1_000_000, output=0)], name="plan.jsonl")
    assert module_books.project.prune().calls == 1
    return module_books


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def rows(filled):
    return read_csv(filled.project.export("focus")[0])


def cells(rows, workload, *columns):
    return sorted(tuple(row[name] for name in columns) for row in rows if row["x_Workload"] == workload)


def test_a_focus_row_is_one_class_at_one_rate(rows):
    columns = ("PricingQuantity", "PricingUnit", "ContractedUnitPrice", "BilledCost")
    assert cells(rows, "own", *columns) == [
        ("0.5", "1000000 Tokens", "15.0", "7.5"),
        ("2.0", "1000000 Tokens", "3.0", "6.0"),
    ]
    assert cells(rows, "search", *columns) == [("3.0", "Requests", "0.009", "0.027")]
    assert cells(rows, "plan", "BilledCost", "EffectiveCost") == [("0.0", "3.0")]
    assert all(row[name] for row in rows for name in MANDATORY)
    assert [json.loads(tags) for (tags,) in cells(rows, "listed", "Tags")] == [{"workload": "listed"}]


def test_a_list_price_is_before_discounts_and_is_never_invented(rows):
    columns = ("ListUnitPrice", "ListCost", "ContractedCost")
    assert cells(rows, "listed", *columns) == cells(rows, "pruned", *columns) == [("1.0", "0.1", "0.09")]
    assert cells(rows, "contracted", *columns) == [("2.0", "0.2", "0.15")]
    assert cells(rows, "own", *columns) == [("", "6.0", "6.0"), ("", "7.5", "7.5")]


def test_periods_are_the_projects_days_in_utc(rows):
    # The clocks went forward that day.
    assert cells(rows, "pruned", "ChargePeriodStart", "ChargePeriodEnd", "BillingPeriodStart", "BillingPeriodEnd") == [
        ("2026-03-08T08:00:00Z", "2026-03-09T07:00:00Z", "2026-03-01T08:00:00Z", "2026-04-01T07:00:00Z")
    ]


def test_unpriced_usage_is_listed_beside_the_focus_file_while_there_is_any(filled):
    done = filled.cli("export", "focus", "--out", "new/f.parquet")
    assert done.stderr == "warning: usage with no rate is not in f.parquet; it is listed in f.parquet.unpriced.csv\n"
    path, beside = filled.path / "new/f.parquet", filled.path / "new/f.parquet.unpriced.csv"
    assert [(row["workload"], row["quantity"]) for row in read_csv(beside)] == [("unpriced", "700")]
    assert filled.project.export("focus", path, month="2026-03") == list(path.parent.iterdir()) == [path]
    [row] = pyarrow.parquet.read_table(path).to_pylist()
    assert (row["BilledCost"], row["ChargePeriodStart"]) == (Decimal("0.09"), datetime(2026, 3, 8, 8, tzinfo=UTC))


@pytest.mark.parametrize(
    ("column", "fault"),
    [("ContractedUnitPrice", "is not ContractedCost"), ("ListCost", "is not ListCost"), ("EffectiveCost", "add up")],
)
def test_focus_rows_that_do_not_multiply_or_add_up_are_not_written(filled, monkeypatch, tmp_path, column, fault):
    wrong = f"select * replace ({column} * 2 as {column}) from ({read_sql('exports/focus_rows')})"
    monkeypatch.setattr(focus, "read_sql", lambda name: wrong if name == "exports/focus_rows" else read_sql(name))
    with pytest.raises(TurnledgerError, match=fault):
        filled.project.export("focus", tmp_path / "f.csv")
    assert list(tmp_path.iterdir()) == []


def sheet(path, name):
    header, *body = CalamineWorkbook.from_path(path).get_sheet_by_name(name, load_merged_cells=False).to_python()
    return [dict(zip(header, row, strict=True)) for row in body]


def test_a_workbook_has_numbers_dates_and_blanks(filled):
    [path] = filled.project.export("xlsx")
    assert CalamineWorkbook.from_path(path).sheet_names == ["about", *SHEETS]
    spend = {row["workload"]: row for row in sheet(path, "daily_spend")}
    own = [spend["own"][name] for name in ("day", "cost", "input_tokens", "last_event_at")]
    assert own == [date(2026, 8, 12), 13.5, 2_000_000, datetime(2026, 8, 12, 5)]
    assert (spend["unpriced"]["cost"], spend["pruned"]["cost"]) == ("", 0.09)
    [path] = filled.project.export("xlsx", month="2026-03")
    assert [row["workload"] for row in sheet(path, "daily_spend")] == ["pruned"]
    assert [row["model"] for row in sheet(path, "missing_rates")] == ["claude-haiku-4-5"]


def test_a_name_stays_text_in_every_export(filled, rows, tmp_path):
    escaped = {"'=1+1", "'+1", "'-1", "'@sum(1)"}
    assert escaped <= {row["x_Team"] for row in rows}
    assert escaped <= {row["team"] for row in read_csv(filled.project.export("chargeback")[0])}
    for kind, name in (("xlsx", "daily_spend"), ("chargeback", "chargeback")):
        [path] = filled.project.export(kind, tmp_path / "book.xlsx")
        assert set(NAMES) <= {row["team"] for row in sheet(path, name)}
        with zipfile.ZipFile(path) as book:
            assert not any(b"</f>" in book.read(part) for part in book.namelist())


def test_what_cannot_be_written_is_refused_and_leaves_the_old_file(filled, monkeypatch, tmp_path):
    with pytest.raises(UsageError, match=r"ends in \.csv or \.parquet"):
        filled.project.export("focus", tmp_path / "f.xlsx")
    with pytest.raises(UsageError, match="holds the project's rates"):
        filled.project.export("chargeback", filled.path / "rates.csv")
    (path := tmp_path / "book.xlsx").write_text("old")
    with pytest.raises(TurnledgerError, match="could not be written"):
        filled.project.export("chargeback", path / "c.csv")
    monkeypatch.setattr(writers, "SHEET_ROWS", 10)
    with pytest.raises(TurnledgerError, match="a sheet holds 10"):
        filled.project.export("xlsx", path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_our_own_focus_export_is_not_taken_for_a_bill(books):
    books.load([event(input=1000, output=0)], rates="model,input\nm1,3\n")
    [path] = books.project.export("focus", books.path / "ours.csv")
    with pytest.raises(TurnledgerError, match="own FOCUS export"):
        books.project.load(path)
