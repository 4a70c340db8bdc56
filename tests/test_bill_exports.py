"""Reading bills as they are really spelt, and choosing among exports that overlap."""

import json
import random
from datetime import date
from decimal import Decimal

import duckdb

import bill_files
from bill_files import Item, unix
from books import Books, event

RATES = "model,input,output\ngpt-4.1,2,8\n"
BILLED = "select sum(billed_cost) from bill_days"


def day(number):
    return date(2026, 8, number)


def calls(*days):
    """$2 a day."""
    return [event(at=f"{day(number)}T12:00:00Z", model="gpt-4.1", input=10**6, output=0) for number in days]


def items(days, amount="2", tokens=10**6):
    return [Item(day(number), "gpt-4.1", "input", tokens, Decimal(amount)) for number in days]


def sheet(*rows):
    return "day,provider,model,amount\n" + "".join(f"{row}\n" for row in rows)


def test_overlapping_exports_never_double_a_bill_in_any_order(tmp_path):
    ungrouped = [(day(n), {"amount": {"value": 2, "currency": "usd"}}) for n in range(1, 9)]
    early = bill_files.openai_api(items(range(1, 10)) + items([10], "0.5", 250_000))  # Taken during the 10th.
    files = {f"early/{name}": text for name, text in early.items()}
    files |= {f"again/{name}": text + text for name, text in early.items()}
    files |= {f"late/{name}": text for name, text in bill_files.openai_dashboard(items(range(8, 32))).items()}
    files["ungrouped.json"] = bill_files.pages(ungrouped, bill_files.openai_times)
    files["invoice.csv"] = sheet("2026-08,OpenAI,gpt-4.1,62.00")
    for seed in range(2):
        books = Books(tmp_path / str(seed))
        books.load(calls(*range(1, 32)), rates=RATES)
        for name in random.Random(seed).sample(list(files), len(files)):
            books.project.load(books.write(name, files[name]))
        assert books.value(BILLED) == 62
        assert books.rows("select * from bill_differences") == []
        assert books.rows("select status from bill_months") == [("tied",)]


def test_an_invoice_replaces_daily_costs_of_part_of_its_month(books):
    books.load(calls(1, 2, 31), rates=RATES)
    books.write("bills/cost.csv", bill_files.openai_dashboard(items([1, 2]))["cost.csv"])
    books.write(
        "bills/invoice.csv", sheet("August 2026,OpenAI,gpt-4.1,7.00", "2026-08,OpenAI,VAT,1.40", "Total,,,8.40")
    )
    books.project.load(books.path / "bills")
    assert books.rows("select first_day, day, ledger_cost, billed_cost from bill_days") == [
        (day(1), day(31), 6, Decimal("8.40"))
    ]
    assert dict(books.rows("select cause, amount from bill_differences")) == {
        "unexplained": 1,
        "non_token": Decimal("1.40"),
    }


def test_hourly_pages_are_united_and_a_missing_page_is_flagged(books):
    def page(hours, has_more):
        result = {"model": "gpt-4.1", "input_tokens": 500_000, "output_tokens": 0}
        buckets = [
            {"start_time": at, "end_time": at + 3600, "results": [result] * (hour in (3, 20))}
            for hour in hours
            for at in [unix(day(1)) + 3600 * hour]
        ]
        return json.dumps({"data": buckets, "has_more": has_more}, indent=2)

    books.load(calls(1), rates=RATES)
    first = books.project.run(books.write("page-1.json", page(range(12), True)))
    assert first.notes[0].startswith("The bill page-1.json is incomplete")
    assert "is incomplete" in first.review.read_text()
    assert books.project.run(books.write("page-2.json", page(range(12, 24), False))).notes == []
    assert books.rows("select status, ledger_cost, billed_cost from bill_days") == [("usage_only", 2, 2)]


def test_a_corrected_sheet_replaces_its_month_and_an_unloaded_one_stays_out(books):
    books.load(calls(1), rates=RATES)
    path = books.write("invoice.csv", sheet("2026-07,OpenAI,,5.00", "2026-08,OpnAI,,2000.00"))
    books.project.load(path)
    books.project.load(books.write("invoice.csv", sheet("2026-08,OpenAI,,2.00")))
    assert books.value(BILLED) == 7
    books.project.unload(path)
    books.project.run(books.write("invoice.csv", sheet("2026-08,OpenAI,,3.00")))
    assert books.rows("select * from bill_days") == []


SPELLINGS = {
    '"1.234,56"': "1234.56", '"$1,234.56"': "1234.56", "1 234.56 USD": "1234.56", "(12.50)": "-12.5", "-$3": "-3",
    "−4.25": "-4.25", "0E-6176": "0", "1.5E-7": "0.00000015", '"$1,234"': "1234", '"12,5"': "12.5",
    "0.123456789012345678000000000000": "0.123456789012345678", "1.234": None, "twelve": None, '"1,2,3"': None,
}  # fmt: skip


def test_amounts_are_exact_however_they_are_spelt(books):
    for number, text in enumerate(SPELLINGS):
        books.write(f"bills/{number}.csv", sheet(f"2026-08-01,OpenAI,,{text}"))
    page = [(day(1), {"amount": {"value": Decimal("1234567.123456789012345678"), "currency": "usd"}})]
    books.write("bills/page.json", bill_files.pages(page, bill_files.openai_times))
    books.project.load(books.path / "bills")
    stored = dict(books.rows("select parse_filename(file), amount from bill_rows join files using (file_id)"))
    expected = {f"{number}.csv": Decimal(value) for number, value in enumerate(SPELLINGS.values()) if value}
    assert stored == expected | {"page.json": Decimal("1234567.123456789012345678")}
    assert books.rows("select field, count(*) from rejects group by all") == [("amount", 3)]


def test_another_currency_is_never_mixed_in(books):
    books.load(calls(1), rates=RATES)
    books.project.load(books.write("invoice.csv", sheet("2026-08,OpenAI,,€2.00")))
    assert books.rows("select problem from bill_exports") == [("other_currency",)]
    assert books.rows("select status, billed_cost from bill_days") == [("no_bill", None)]


def test_legacy_cur_with_amazons_own_models_counts_thousands_and_keeps_tax_apart(books):
    books.load([event(model="us.amazon.nova-pro-v1:0", input=2500, output=0)])
    books.project.load(books.write("cur.csv", (
        "lineItem/UsageStartDate,lineItem/UsageEndDate,lineItem/LineItemType,lineItem/UsageType,lineItem/UsageAmount,"
        "lineItem/UnblendedCost,product/ProductName\n"
        "2026-08-12T00:00:00Z,2026-08-12T01:00:00Z,Usage,USE1-NovaPro-input-tokens,2.5,0.002,Amazon Bedrock\n"
        "2026-08-01T00:00:00Z,2026-09-01T00:00:00Z,Tax,,1,0.25,Amazon Bedrock\n"
        "2026-08-01T00:00:00Z,2026-09-01T00:00:00Z,Tax,,1,90,Amazon EC2\n"
    )))  # fmt: skip
    # The list price is $0.80 a million.
    assert books.rows("select cause, reason, amount from bill_differences") == [("non_token", "tax", Decimal("0.25"))]


def test_a_gap_opens_an_incident_after_the_delay_and_is_told_in_full(books):
    books.load(calls(1, 2, 3), rates=RATES)
    cost = bill_files.openai_dashboard(items([1, 3]) + items([2], "5"))["cost.csv"]
    books.project.load(books.write("cost.csv", cost))
    sql = "select alert_id, provider, amount, opened_on from variance_alerts where kind = 'bill'"
    assert books.rows(sql, as_of="2026-08-04") == []
    [(alert_id, *alert)] = books.rows(sql, as_of="2026-08-05")
    assert alert == ["openai", 3, day(5)]
    books.write("turnledger.toml", '[email]\nsender = "a@example.com"\nto = ["b@example.com"]\n')
    [draft] = books.project.send_alerts(as_of="2026-08-05", dry_run=True).files
    assert b"Bill from openai: a gap of $3.00" in draft.read_bytes()
    assert "An overcharge of $3.00 on gpt-4.1, 2 August" in books.project.describe_alert(alert_id, as_of="2026-08-05")
    books.write("turnledger.toml", "[bills]\ngap_amount = 3\n")
    assert books.rows(sql, as_of="2026-08-05") == []


def test_a_name_in_the_dispute_sheet_stays_text(books):
    books.load([event(model="=1+1", provider="openai", input=10**6, output=0)], rates="model,input,output\n=1+1,2,8\n")
    cost = bill_files.openai_dashboard([Item(day(12), "=1+1", "input", 10**6, Decimal(3))])["cost.csv"]
    books.project.load(books.write("cost.csv", cost))
    [path] = books.project.export("dispute")
    assert ",openai,'=1+1,standard,input,1000000,2,3,1," in path.read_text()


def test_with_no_bill_the_review_says_which_export_to_load(books):
    books.load(calls(1), rates=RATES)
    assert "Load OpenAI&#39;s costs export, grouped by line item." in books.project.review().read_text()


def test_an_invoice_adds_to_whole_daily_costs_only_what_they_lack(books):
    small = event(at="2026-08-15T12:00Z", model="gpt-4.1", input=1000, output=0)
    books.load([*calls(1, 31), small], rates=RATES)
    costs = [
        (day(n), {"amount": {"value": value}, "line_item": "gpt-4.1, input"}) for n, value in ((1, 2), (15, 0), (31, 2))
    ]
    quiet = [(day(n), {"amount": {"value": 0}}) for n in range(2, 31)]
    books.write("bills/costs.json", bill_files.pages(costs + quiet, bill_files.openai_times))
    books.write("bills/invoice.csv", sheet("2026-08,OpenAI,gpt-4.1,4.00", "2026-08,OpenAI,Support,500.00"))
    books.project.load(books.path / "bills")
    assert dict(books.rows("select cause, amount from bill_differences")) == {
        "non_token": 500,
        "rounding": Decimal("-0.002"),
    }


def test_a_parquet_cur_is_matched_by_utc_day_whatever_the_projects_zone(books):
    model = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    books.load(
        [event(at="2026-08-12T02:00Z", model=model, input=100_000, output=0)],
        rates=f"model,input,output\n{model},3,15\n",
        settings='timezone = "America/Los_Angeles"\n',
    )
    duckdb.sql(
        """
        select timestamp '2026-08-12' as line_item_usage_start_date, 0.1::double as line_item_usage_amount,
            'USE1-MP:USE1_input_tokens_standard-Units' as line_item_usage_type,
            0.33::double as line_item_unblended_cost,
            map {'region': null, 'product_name': 'Claude Sonnet 4.5 (Amazon Bedrock Edition)'} as product
        """
    ).to_parquet(str(books.path / "cur.parquet"))
    books.project.load(books.path / "cur.parquet")
    assert books.rows("select day, model, cause, amount, reason from bill_differences") == [
        (day(12), model, "rate", Decimal("0.03"), "billed_at_list")
    ]


def test_a_space_after_each_separator_changes_nothing(books):
    cost = f'start_time, end_time, amount_value, line_item\n{unix(day(1))}, {unix(day(2))}, 2.50, "gpt-4.1, input"\n'
    books.project.load(books.write("cost.csv", cost))
    assert books.rows("select day, status, billed_cost from bill_days") == [(day(1), "outside_logs", 2.5)]


def test_an_invoice_for_more_days_than_the_logs_says_so(books):
    record = event(at="2026-08-20T12:00Z", model="support-bot", input=10**6, output=0)
    books.load([record], rates="model,input,output\nsupport-bot,2,8\n")
    books.project.load(books.write("invoice.csv", sheet("2026-08,OpenAI,support-bot,5.00")))
    assert books.rows("select model, cause, reason, amount from bill_differences") == [
        ("support-bot", "unexplained", "partly_outside_logs", 3)
    ]
