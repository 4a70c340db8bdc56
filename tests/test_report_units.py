"""Unit costs, a conversation's picture and the appendix, read from the page's own CSVs. Amounts are worked by hand."""

from decimal import Decimal

import pytest

from books import event
from report_pages import Page

RATES = "model,input,cache_read,cache_write,output\nm1,10,1,12.5,0\n"
SETTINGS = '[[policies]]\nworkload = "agent"\ncontext_window_tokens = 10000\n'


def call(at, **fields):
    return event(at=f"2026-{at}:00Z", workload="agent", output=0, result="completed") | event(
        at=f"2026-{at}:00Z", **fields
    )


@pytest.fixture(scope="module")
def page(module_books):
    first, second = {"conversation": "a", "task_ref": "t", "fixed": 500}, {"conversation": "b", "task_ref": "t"}
    module_books.load(
        [
            call("07-31T12:00", conversation="old", turn=1, input=1000),  # 0.01
            call("08-03T12:00", **first, turn=1, input=2000, read=0, write=2000, latency_ms=1000),  # 0.025
            call("08-03T12:01", **first, turn=2, input=3000, read=2000, write=0, latency_ms=3000),  # 0.012
            call("08-10T12:00", **second, turn=1, input=9000, result="failed", latency_ms=90_000),  # 0.09
            call("08-10T12:01", **second, turn=1, input=9000, retry_count=1, latency_ms=5000),  # 0.09
            call("08-10T13:00", input=2000, latency_ms=2000),  # 0.02
            call("08-31T12:00", model="homemade", conversation="c", turn=1, input=7000),
            *(
                call(f"09-01T{n // 60:02}:{n % 60:02}", conversation="long", turn=n, input=100 * n)
                for n in range(1, 122)
            ),
        ],
        rates=RATES,
        settings=SETTINGS,
    )
    return Page(module_books.project.review("2026-08"))


def test_unit_costs_divide_priced_spend_by_priced_units(page):
    # Two priced conversations and their one task cost 0.217. Four first attempts cost 0.237, retry included.
    [[_, conversation, task, turn, change, *counts]] = page.table("unit-costs")
    assert (conversation, task, turn, counts) == ("0.1085", "0.217", "0.05925", ["2", "1", "4"])
    assert float(change) == pytest.approx(0.05925 / 0.01 - 1)


def test_a_cached_token_is_weighted_by_its_rate(page):
    # In the week of 3 August: 2,000 written at 1.25, 2,000 read at 0.1 and 1,000 plain, over two calls.
    weeks = {week: tuple(map(float, rest)) for week, *rest in page.table("input-per-call-by-week")}
    assert weeks["2026-08-03"] == (2500, 1850, 2)
    assert weeks["2026-07-27"] == (1000, 1000, 1)
    assert weeks["2026-08-31"] == (7000, 7000, 1)


def test_peak_context_is_held_against_the_window(page):
    assert page.table("peak-context-per-conversation") == [["agent", "7000", "9000", "9000", "10000", "0.9"]]
    assert "1 conversation filled 80% or more" in page.text("units")


def test_a_failure_and_its_retry_are_each_counted_once(page):
    assert page.table("failed-and-retried-calls")[0][:5] == ["agent", "1", "0.09", "1", "0.09"]
    assert "Failed calls and retries cost $0.18, 75.9% of spend" in page.text("units")


def test_latency_by_size_leaves_out_failed_calls(page):
    assert page.table("latency-by-input-size") == [["2k to 4k", "2.0", "3.0", "3"], ["8k to 16k", "5.0", "5.0", "1"]]


def test_each_costly_conversation_opens_to_its_turns(page):
    assert [(row[0], row[-1]) for row in page.table("the-costliest-conversations")] == [("b", "0.18"), ("a", "0.037")]
    # Turn 2 re-sends 1,500 tokens beyond the fixed 500, read at 1 a million.
    turns = [[Decimal(cell) for cell in row[3:8] + row[9:11]] for row in page.table("conversation-2-turn-by-turn")]
    assert turns == [
        [2000, 500, 0, 0, 1500, Decimal("0.025"), 0],
        [3000, 500, 1500, 0, 1000, Decimal("0.012"), Decimal("0.0015")],
    ]


def test_a_long_conversation_is_cut_into_steps_that_keep_its_cost(page, module_books):
    steps = Page(module_books.project.review("2026-09")).table("conversation-1-turn-by-turn")
    assert (len(steps), sum(int(row[1]) for row in steps)) == (41, 121)
    assert sum(Decimal(row[9]) for row in steps) == Decimal(100 * 121 * 122 // 2) * 10 / 10**6


def test_the_rates_used_multiply_out_to_the_spend(page):
    *rates, total = page.table("rates-used")
    assert [(row[1], row[3], row[4], row[5]) for row in rates] == [
        ("input", "rates.csv:2", "21000", "10"),
        ("cache read", "rates.csv:2", "2000", "1"),
        ("cache write", "rates.csv:2", "2000", "12.5"),
    ]
    assert total[-1] == "0.237"


def test_inputs_count_the_months_records_and_quote_only_a_finished_files_checksum(page, module_books):
    assert page.table("inputs") == [["events.jsonl", "events", "6", "holds later months too"]]
    checksum = module_books.value("select checksum from source_files")
    assert Page(module_books.project.review("2026-09")).table("inputs") == [["events.jsonl", "events", "121", checksum]]


def test_a_partly_pruned_month_says_what_its_conversations_leave_out(books):
    calls = [call("08-03T12:00", conversation=name, input=size) for name, size in (("dear", 9000), ("cheap", 1000))]
    books.load(calls, rates=RATES)
    books.project.prune(conversation="dear")
    page = Page(books.project.review())
    assert "1 conversation cost $0.01, 10.0% of spend" in page.text("conversations")
    for section in ("units", "conversations"):
        assert "This leaves out 1 pruned call of the month's 2." in page.text(section)


def test_failures_are_unknown_where_no_outcome_was_logged(books):
    silent = event(at="2026-08-03", workload="silent", input=9000, output=0)
    books.load([silent, call("08-03T12:00", input=1000, result="failed")], rates=RATES)
    rows = Page(books.project.review()).table("failed-and-retried-calls")
    assert rows[0] == ["silent", "", "", "", "", ""]
    assert rows[1][:3] == ["agent", "1", "0.01"]
