"""Bills of several accounts are added, bills that disagree are named, and no right price is disputed."""

from datetime import date
from decimal import Decimal

import pytest

import bill_files
from bill_files import as_csv, iso, openai_times, pages
from books import event

RATES = "model,input,output\ngpt-4.1,2,8\n"
DAYS = [date(2026, 8, number) for number in range(1, 32)]


def openai_cost(day, amount, item="gpt-4.1, input", **more):
    return openai_times(day) | {"amount_value": amount, "line_item": item} | more


def openai_usage(day, tokens, **more):
    return day, {"model": "gpt-4.1", "input_tokens": tokens, "output_tokens": 0} | more


def call(day, tokens=10**6):
    return event(at=f"{day}T12:00:00Z", model="gpt-4.1", input=tokens, output=0)


ROWS = {
    "openai": lambda day, amount, account: openai_cost(day, amount, project_id=account),
    "anthropic": lambda day, amount, account: {"usage_date_utc": day, "workspace": account, "cost_usd": amount},
    "aws": lambda day, amount, account: {
        "line_item_usage_start_date": iso(day), "line_item_usage_account_id": account,
        "line_item_unblended_cost": amount, "product_name": "Amazon Bedrock",
    },
    "google": lambda day, amount, account: {
        "ChargePeriodStart": iso(day), "ProviderName": "Google", "SubAccountId": account, "BilledCost": amount,
    },
    "mistral": lambda day, amount, account: {"day": day, "provider": "Mistral", "account": account, "amount": amount},
}  # fmt: skip


def test_two_accounts_are_added_and_a_second_download_of_one_is_not(books):
    for provider, row in ROWS.items():
        books.write(f"bills/{provider}-a.csv", as_csv([row(day, "2.00", "111122223333") for day in DAYS[:9]]))
        books.write(f"bills/{provider}-a2.csv", as_csv([row(day, "2.00", "111122223333") for day in DAYS[:10]]))
        books.write(f"bills/{provider}-b.csv", as_csv([row(day, "3.00", "444455556666") for day in DAYS[:10]]))
    books.write("bills/renamed.csv", as_csv([ROWS["anthropic"](day, "3.00", "Renamed") for day in DAYS[:10]]))
    books.write("bills/whole.csv", as_csv([openai_cost(day, "5.00") for day in DAYS[:5]]))
    for account in "ab":
        books.write(
            f"bills/tax-{account}.csv", f"month,provider,account,model,amount\n2026-08,Cohere,{account},VAT,7\n"
        )
    books.project.load(books.path / "bills")
    assert dict(books.rows("select provider, billed_cost from bill_months")) == dict.fromkeys(ROWS, 50) | {"cohere": 14}
    assert books.rows("select * from bill_conflicts") == []
    assert "111122223333" not in str(books.rows("select * from bill_rows"))


def test_exports_that_disagree_are_named_and_the_month_does_not_tie(books):
    books.load([call(day) for day in DAYS], rates=RATES)
    books.write("bills/ours.csv", as_csv([openai_cost(day, "2.00") for day in DAYS]))
    books.write("bills/early.csv", as_csv([openai_cost(DAYS[0], "2.00"), openai_cost(DAYS[1], "0.40")]))
    theirs = books.write("bills/theirs.csv", as_csv([openai_cost(day, "1.00") for day in DAYS]))
    page = books.project.run(books.path / "bills").review.read_text()
    assert books.rows("select billed_cost, status from bill_months") == [(62, "faulty_export")]
    assert "theirs.csv</code> is left out for" in page
    assert "early.csv</code> is left out" not in page
    books.project.unload(theirs)
    assert books.rows("select billed_cost, status from bill_months") == [(62, "tied")]


def test_a_second_accounts_daily_exports_are_named_with_their_amount(books):
    books.load([call(day) for day in DAYS[:2]], rates=RATES)
    for day in DAYS[:2]:
        for name, amount in (("ours", "2.00"), ("copy", "2.00"), ("theirs", "0.75")):
            books.write(f"bills/{name}-{day.day}.csv", as_csv([openai_cost(day, amount)]))
    result = books.project.run(books.path / "bills")
    assert books.rows("select billed_cost, status from bill_months") == [(4, "faulty_export")]
    assert [note.endswith("the bill lacks $0.75.") and "theirs" in note for note in result.notes] == [True, True]
    assert "The bill may be understated by $1.50" in result.review.read_text()


@pytest.mark.parametrize(
    ("costs", "cause", "excess"),
    [
        ([{"a": "2.00", "b": "6.00"}] * 2, "unexplained", "12"),
        ([{"a": "1.50", "b": "0.50", "c": "0.70"}], "unexplained", "0.7"),
        ([{None: "3.10"}, {None: "5.70"}, {None: "4.30"}], "unexplained", "7.1"),
        ([{None: "2.50"}] * 2, "rate", "1"),
        ([{"a": "1.50", "b": "1.00"}], "rate", "0.5"),
    ],
    ids=["one key", "all but one key", "no steady price", "a steady price", "no key explains it"],
)
def test_a_usage_report_that_may_be_filtered_gives_no_plain_dispute(books, costs, cause, excess):
    days = DAYS[: len(costs)]
    books.load([call(day) for day in days], rates=RATES)
    rows = [
        openai_cost(day, amount, api_key_id=key)
        for day, amounts in zip(days, costs, strict=True)
        for key, amount in amounts.items()
    ]
    books.write("bills/costs.csv", as_csv(rows))
    books.write("bills/usage.json", pages([openai_usage(day, 10**6) for day in days], openai_times))
    result = books.project.run(books.path / "bills")
    found = books.rows("select cause, reason, sum(amount) from bill_differences group by all")
    assert found == [(cause, "unverified_usage", Decimal(excess))]
    doubt = f"${Decimal(excess):.2f} is an overcharge only if the usage report was not filtered"
    assert [doubt in note for note in result.notes] == ([False, True] if cause == "rate" else [])
    assert ("Check a possible overcharge from openai" in result.review.read_text()) == (cause == "rate")


@pytest.fixture(scope="module")
def right_prices(module_books):
    """A million tokens are logged on each of these days, at $2."""
    day = dict(enumerate(DAYS, 1))
    module_books.load([call(day[number]) for number in (1, 3, 5, 6, 7, 9)], rates=RATES)
    counted = {"quantity": 10**6, "quantity_unit": "tokens"}
    costs = [
        openai_cost(day[1], "4.00", "gpt-4.1, input, long context", **counted),
        openai_cost(day[3], "3.50", "priority | gpt-4.1, input", **counted),
        openai_cost(day[5], "2.00", project_id="a"),
        openai_cost(day[5], "6.00", project_id="b"),
        openai_cost(day[6], "2.00", api_key_id="a"),
        openai_cost(day[6], "4.00", api_key_id="b"),
        openai_cost(day[7], "2.50", project_id="a"),
        openai_cost(day[7], "1.00", "web search tool calls", project_id="b"),
        openai_cost(day[9], "1.60"),
    ]
    used = [openai_usage(day[5], 10**6, project_id="a"), openai_usage(day[6], 10**6, api_key_id="a")]
    used += [openai_usage(day[7], 10**6, project_id="a"), openai_usage(day[9], 500_000)]
    module_books.write("bills/costs.csv", as_csv(costs))
    module_books.write("bills/usage.json", pages(used, bill_files.openai_times))
    module_books.project.load(module_books.path / "bills")
    return module_books


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        (1, {"unexplained": "2"}),  # Long context, for which rates.csv has no rate.
        (3, {"unexplained": "1.5"}),  # A tier that the logs do not state.
        (5, {"unexplained": "6"}),  # The usage report is of one project, and the costs of two.
        (6, {"unexplained": "4"}),  # The same, with keys.
        (7, {"rate": "0.5", "non_token": "1"}),  # A true overcharge.
        (9, {"unbilled_usage": "-1", "unexplained": "0.6"}),  # Usage was exported earlier in the day than costs.
    ],
)
def test_a_price_that_may_be_right_is_not_disputed(right_prices, day, expected):
    found = dict(right_prices.rows(f"select cause, amount from bill_differences where day(day) = {day}"))
    assert found == {cause: Decimal(amount) for cause, amount in expected.items()}


def test_an_invoices_totals_neither_double_it_nor_get_lost(books):
    months = {
        1: ["gpt-4.1,100", "Invoice total,100", "Amount due,100", "Totals,100"],
        2: ["Subtotal,100", "VAT,20", "Total,120"],
        3: ["Total excluding tax,100", "Total tax,20", "Total including tax,120"],
        4: ["Total,100", "Amount paid,100"],
        5: ["gpt-4.1,100", "VAT,20", "Total tax,20", "Total (USD),120"],
        6: ["Total,120", "VAT,20"],
        7: ["gpt-4.1 total,60", "o3 total,40", "OpenAI Total,100"],
    }
    rows = [f"2026-0{month},OpenAI,{row}\n" for month, rows in months.items() for row in rows]
    books.project.load(books.write("invoice.csv", "month,provider,model,amount\n" + "".join(rows)))
    billed = dict(books.rows("select month(month), billed_cost from bill_months"))
    assert billed == {1: 100, 2: 120, 3: 120, 4: 100, 5: 120, 6: 20, 7: 100}
    assert "may include the other rows" in books.value("select reason from rejects")


def test_the_later_download_of_a_cloud_bill_has_the_months_credit(books):
    for name, days, credit in (("early", 10, "-1.00"), ("late", 20, "-4.00")):
        used = [ROWS["aws"](day, "2.00", "1") for day in DAYS[:days]]
        whole_month = {"line_item_usage_end_date": "2026-09-01T00:00:00Z", "line_item_line_item_type": "Credit"}
        books.write(f"bills/{name}.csv", as_csv([*used, ROWS["aws"](DAYS[0], credit, "1") | whole_month]))
    books.project.load(books.path / "bills")
    assert books.value("select billed_cost from bill_months") == 36
    assert books.rows("select * from bill_conflicts") == []


def test_an_export_of_all_accounts_that_is_set_aside_hides_no_account(books):
    for account, amount, days in (("a", "2.00", 10), (None, "5.00", 9), ("b", "3.00", 8)):
        books.write(f"bills/{account}.csv", as_csv([ROWS["openai"](day, amount, account) for day in DAYS[:days]]))
    books.project.load(books.path / "bills")
    assert books.rows("select billed_cost from bill_days where day(day) = 1") == [(5,)]
    # On the 9th, only the export that is set aside has b's $3.
    assert books.value("select file from bill_conflicts join files using (file_id)").endswith("None.csv")


def test_focus_rows_for_tokens_in_an_unknown_unit_are_still_compared(books):
    flash = event(model="gemini-2.5-flash", input=10**6, output=0)
    books.load([flash, flash | {"model": "gpt-4.1", "provider": "azure"}], rates=RATES + "gemini-2.5-flash,0.3,2.5\n")
    rows = [
        {"ChargePeriodStart": iso(DAYS[11]), "PricingQuantity": 1000}
        | {"ProviderName": seller, "ChargeDescription": words, "PricingUnit": unit, "BilledCost": amount}
        for seller, words, unit, amount in (
            ("Google Cloud", "Gemini 2.5 Flash Text Input", "count", "0.30"),
            ("Google Cloud", "Gemini 2.5 Flash Input Caching Storage", "hour", "0.70"),
            ("Microsoft", "gpt 4.1 Inp Tokens", "1K", "2.00"),
        )
    ]
    books.project.load(books.write("focus.csv", as_csv(rows)))
    assert books.rows("select cause, amount from bill_differences") == [("non_token", Decimal("0.70"))]


def test_a_bill_in_whole_yen_is_rounded_and_not_disputed(books):
    rates = "model,input,output\ngpt-4.1,299.6,0\n"
    books.load([call(day) for day in DAYS[:2]], rates=rates, settings='currency = "JPY"\n')
    counted = {"quantity": 10**6, "quantity_unit": "tokens", "amount_currency": "jpy"}
    rows = [openai_cost(DAYS[0], "300", **counted), openai_cost(DAYS[1], "301", **counted)]
    books.project.load(books.write("costs.csv", as_csv(rows)))
    found = books.rows("select cause, amount from bill_differences order by day")
    assert found == [("rounding", Decimal("0.4")), ("rate", Decimal("1.4"))]


def test_the_budget_command_says_when_the_bill_is_on_the_budgets_other_side(books):
    books.write("budgets.csv", "month,workload,amount\n2026-08,*,65\n")
    books.load([call(day) for day in DAYS], rates=RATES)
    books.project.load(books.write("invoice.csv", "month,provider,amount\n2026-08,OpenAI,70\n"))
    assert "As billed, all spend is $70.00, $5.00 over its budget." in books.cli("budget").stdout
    assert books.project.budget(output="arrow")["billed_spend"].to_pylist() == [70, None, None]
    assert books.project.budget(as_of="2026-08-15", output="arrow")["billed_spend"].to_pylist() == [None] * 3
    books.write("budgets.csv", "month,workload,amount\n2026-08,*,75\n")
    assert "As billed" not in books.cli("budget").stdout


def test_a_bill_is_not_held_against_a_budget_for_part_of_spend(books):
    books.write("budgets.csv", "month,workload,amount\n2026-08,a,50\n")
    unpriced = call(DAYS[0]) | {"workload": "a", "model": "no-such-model"}
    books.load([unpriced, *(call(day) | {"workload": "b"} for day in DAYS[:15])], rates=RATES)
    books.project.load(books.write("invoice.csv", "month,provider,amount\n2026-08,OpenAI,70\n"))
    assert books.project.budget(output="arrow")["billed_spend"][0].as_py() == 70
    assert "As billed" not in books.cli("budget").stdout
