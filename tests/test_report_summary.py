"""The first page. At a dollar a million input tokens, every amount can be checked by eye."""

from decimal import Decimal

import pytest

from books import event
from report_pages import Page

RATES = "model,valid_from,input,cache_read,cache_write,output\ngpt-4o,,1,0.1,2,0\n"
BUDGETS = "month,workload,amount\n2026-02,chat,200\n2026-03,chat,400\n2026-05,chat,125\n2026-07,chat,620\n"


def call(day, dollars, workload="chat", hour=12, **fields):
    size = int(dollars * 10**6)
    return event(at=f"2026-{day}T{hour:02}:00:00Z", model="gpt-4o", workload=workload, input=size, output=0, **fields)


def wasteful(day, workload, dollars, team=None):
    """Two turns that are all fixed prompt, each written to the cache at twice the input rate."""
    size = dollars * 10**6
    shared = {"conversation": workload, "fixed": size, "read": 0, "write": size, "team": team}
    return [call(day, dollars, workload, hour=turn * 3, turn=turn, **shared) for turn in (1, 2)]


@pytest.fixture(scope="module")
def review(module_books):
    module_books.write("budgets.csv", BUDGETS)
    invoices = "month,provider,amount\n2026-01,OpenAI,200\n2026-02,OpenAI,330\n2026-05,OpenAI,150\n"
    module_books.write("logs/invoice.csv", invoices)
    module_books.write("rates.csv", RATES)
    module_books.write(
        "logs/events.jsonl",
        [
            *(call(day, 100) for day in ("01-01", "01-31", "02-01", "02-02", "02-28", "03-05")),
            call("03-06", 50, "unassigned"),
            event(at="2026-03-07", model="homemade", input=50 * 10**6, output=0),
            *wasteful("04-10", "desk", 10, "Care"),
            *wasteful("04-10", "shop", 4),
            call("05-15", 100),
            *(call(f"06-{day:02}", 10) for day in range(1, 31)),
            *(call(f"07-{day:02}", 10) for day in range(1, 11)),
        ],
    )
    module_books.project.run(module_books.path / "logs")
    return lambda month: Page(module_books.project.out_dir / f"review-2026-{month:02}.html")


@pytest.mark.parametrize(
    ("month", "sentence"),
    [
        (1, "We spent $200 on 2 calls. measured No budget is set"),
        (2, "We spent $300 on 3 calls, 50% over the $200 budget and 50% more than in January."),
        (3, "We spent at least $150 on 3 calls, 50% less than in February; the budgeted $100 is 75% under the $400"),
        (3, "Spend leaves out 50M unpriced tokens."),
        (5, "We spent $100 on 1 call, 20% under the $125 budget and 79% more than in April; as billed, spend is $150,"),
        (5, "$150, 20% over budget."),
        (7, "We spent $100 on 10 calls by 10 July, 16% of the $620 budget and the same as in the same days of June;"),
        (2, "1 workload went over budget."),
        (7, "; the month is forecast to end at $"),
    ],
)
def test_one_sentence_holds_spend_against_budget_and_last_month(review, month, sentence):
    assert sentence in review(month).text("headline")
    assert "Provisional" in review(month).text()


def test_the_budget_section_counts_the_bill_as_the_first_page_does(review):
    may = review(5).text("budget")
    assert "In the logs, the month ended at $100.00, $25.00 under its budget of $125.00." in may
    assert "As billed, spend is $150.00, $25.00 over." in may
    assert "whatever no bill covers yet at its logged cost" in may
    assert "The budget lasted the month, going by the logs" in may
    assert "As billed" not in review(2).text("budget")


@pytest.mark.parametrize(("billed", "words"), [(100, None), (40, "spend is $140")])
def test_days_not_billed_yet_do_not_bring_spend_under_budget(books, billed, words):
    books.write("budgets.csv", "month,amount\n2026-01,150\n")
    books.project.load(books.write("bill.csv", f"day,provider,amount\n2026-01-01,OpenAI,{billed}\n"))
    books.load([call("01-01", 100), call("01-31", 100)], rates=RATES)
    page = Page(books.project.review("2026-01"))
    for text in (page.text("headline"), page.text("budget")):
        assert words in text if words else "as billed" not in text.lower()


@pytest.mark.parametrize(
    ("month", "words"),
    [
        (1, "Yes: the bill ties, and the usage is priced and attributed. Bill against ledger $0.00"),
        (2, "With care: the bill does not tie"),
        (2, "Bill against ledger +$30.00 $330 billed against $300 measured Unexplained $30.00 9.1% of the bill"),
        (3, "some usage is unpriced, some spend has no owner, spend is too high if a cache was used and no bill"),
        (4, "The usage is priced and attributed, but is not checked against a bill here."),
        (3, "Unexplained Unknown"),
        (3, "Priced 75.0% of tokens; 50M have no rate"),
        (3, "Attributed 66.7%"),
    ],
)
def test_trust_is_earned_check_by_check(review, month, words):
    assert words in review(month).text("trust")


def test_three_decisions_have_owners_and_overlapping_savings_are_not_added(review):
    # desk wrote 10M tokens again at 2 instead of reading them at 0.10, and its fixed prompt cost 40. shop has 4M.
    page = review(4)
    decisions = page.text("decisions")
    assert [found["class"] for tag, found in page.tags if tag == "li" and found].count("finding decision") == 3
    assert "desk · Owner: Care. Overlaps 2. 1 call paid again" in decisions
    assert (
        "up to $19.00 a month inferred Cut the fixed prompt by a quarter desk · Owner: Care. Overlaps 1." in decisions
    )
    assert (
        "$10.00 a month modelled Keep the cache alive between turns shop · Owner: no team logged. 1 call" in decisions
    )
    assert decisions.count("$") == 3
    assert "Nothing to decide" in review(6).text("decisions")
    assert "what a cache or a shorter history would save is unknown" in review(6).text("decisions")


def test_a_compaction_that_the_window_forced_is_not_offered_as_a_saving(books):
    # Each summary reads a prompt of 900,000 tokens and so costs 0.90, and the next turn is the conversation's last.
    records = [
        call("04-01", dollars, workload, hour=hour, conversation=workload, turn=turn, call_kind=kind)
        for workload in ("forced", "early")
        for hour, (turn, kind, dollars) in enumerate([(1, "turn", 0.9), (2, "compaction", 0.9), (2, "turn", 0.8)])
    ]
    policy = '[[policies]]\nworkload = "{}"\ncontext_window_tokens = {}\n'
    settings = policy.format("forced", 10**6) + policy.format("early", 10**7)
    books.load([*records, call("04-30", 1)], rates=RATES, settings=settings)
    decisions = Page(books.project.review()).text("decisions")
    assert "Compact later, or not at all early" in decisions
    assert "Compact later, or not at all forced" not in decisions


@pytest.mark.parametrize(
    ("last_day", "saving"), [(3, "$19.00 in 3 days"), (10, "$57.00 a month, from 10 days modelled")]
)
def test_a_part_months_saving_is_scaled_only_from_a_week_on(books, last_day, saving):
    books.load([call("04-01", 1), *wasteful(f"04-{last_day:02}", "desk", 10)], rates=RATES)
    assert saving in Page(books.project.review()).text("decisions")


def test_the_bridge_leads_from_last_month_to_this_one(review):
    assert "Spend rose by $100, led by more calls (+$100)." in review(2).text("bridge")
    assert dict(review(2).table("why-spend-moved")) == {
        "January": "200",
        "Volume": "100",
        "Tokens per call": "0",
        "Model mix": "0",
        "Cache efficiency": "0",
        "Rates": "0",
        "February": "300",
    }
    for month in (3, 4, 7):
        *steps, end = (Decimal(amount) for _, amount in review(month).table("why-spend-moved"))
        assert sum(steps) == end
    assert review(7).table("why-spend-moved")[0] == ["June, same days", "100"]
    assert "no priced spend in December" in review(1).text("bridge")
