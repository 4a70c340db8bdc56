"""A closed month never changes, and what changes after it is restated exactly once."""

from datetime import date

import pytest

from books import event
from turnledger.errors import TurnledgerError
from turnledger.reporting import publishing

RESTATED = "select month(month), month(booked_in), is_closed, sum(amount) from restatements group by all order by all"


def call(day, **fields):
    """$2 at the first rate."""
    return event(at=f"2026-{day}T23:00:00Z", input=10**6, output=0, provider="openai", **fields)


@pytest.fixture
def july(books):
    """July is closed at $4, and August is whole."""
    records = [call("07-10", conversation="conv_secret", turn=1), call("07-31"), call("08-31")]
    books.load(records, rates="model,input,output\nm1,2,8\n")
    assert books.project.close("2026-07").cost == 4
    return books


def page(books, month):
    return books.project.review(month).read_text()


def test_a_closed_review_is_the_same_whatever_happens(july, monkeypatch):
    signed = page(july, "2026-07")
    assert "We spent $4.00 on 2 calls" in signed
    july.load([call("07-11")], name="late.jsonl", rates="model,input,output\nm1,3,8\n")
    july.write("turnledger.toml", 'timezone = "Asia/Tokyo"\n[retention]\ndays = 400\n')
    assert page(july, "2026-07") == signed
    # The 31st moved to August, and the two calls left cost $3 each.
    assert july.rows(RESTATED) == [(7, 8, False, 2)]
    july.project.unload(july.path / "logs")
    july.project.unload(july.path / "late.jsonl")
    (july.path / "out/review-2026-07.html").unlink()
    render = publishing.render
    monkeypatch.setattr(
        publishing, "render", lambda name, *rest, **more: render(name, *rest, **more) + b"a later release"
    )
    assert july.project.publish().review.read_text() == signed
    assert july.rows(RESTATED) == [(7, 8, False, -4)]
    assert "July 2026 has changed by −$4.00" in (july.path / "out/index.html").read_text()


def test_a_restatement_is_shown_once_and_reopening_is_recorded(july):
    july.load([call("07-11"), call("09-05")], name="late.jsonl")
    assert "$2.00 is restated for July 2026" in page(july, "2026-08")
    july.project.close("2026-08")
    assert "$2.00 is restated for July 2026" in page(july, "2026-08")
    assert "is restated" not in page(july, "2026-09")
    july.write("rates.csv", "model,valid_from,input,output\nm1,,2.5,8\nm1,2026-08-01,2,8\n")
    assert july.rows(RESTATED) == [(7, 8, True, 2), (7, 9, False, 1.5)]

    with pytest.raises(TurnledgerError, match="Reopen 2026-08 first"):
        july.project.close("2026-07", reopen=True)
    assert july.cli("close", "2026-08", "--reopen", "--reason", "<wrong> rate").stdout.startswith("Reopened 2026-08")
    assert july.rows(RESTATED) == [(7, 8, False, 3.5)]
    assert july.rows("select month, reopen_reason from closed_months where reopened_at is not null") == [
        (date(2026, 8, 1), "<wrong> rate")
    ]
    assert "&lt;wrong&gt; rate" in page(july, "2026-08")


def test_pruning_erases_the_reference_and_no_figure(july):
    signed = page(july, "2026-07")
    assert "conv_secret" in signed
    july.project.prune(conversation="conv_secret")
    assert (july.path / "out/review-2026-07.html").read_text() == signed.replace("conv_secret", "erased")
    july.write("turnledger.toml", "[retention]\ndays = 1\n")
    assert july.project.prune().calls == 1
    assert page(july, "2026-07") == signed.replace("conv_secret", "erased")
    assert july.rows("select count(*) from closings where contains(figures || page, 'conv_secret')") == [(0,)]
    assert july.rows(RESTATED) == []


def test_only_a_whole_month_closes_and_if_asked_only_one_that_ties(books):
    books.load([call("07-01"), call("07-31"), call("08-30")], rates="model,input,output\nm1,2,8\n")
    refused = books.cli("close", "2026-08")
    assert (refused.returncode, "2026-08 is not whole: the data ends on 2026-08-30" in refused.stderr) == (1, True)
    assert books.project.close("2026-07", if_tied=True).not_tied == ["openai: no bill is loaded"]
    outcomes = []
    for amount in ("9.00", "4.50", "4.50"):
        books.project.load(books.write("invoice.csv", f"month,provider,amount\n2026-07,OpenAI,{amount}\n"))
        outcomes.append(books.project.close("2026-07", if_tied=True).outcome)
    assert outcomes == ["left_open", "closed", "already_closed"]


def test_pruning_by_age_works_when_every_call_left_has_a_conversation(books):
    books.load([call("07-31"), call("08-31", conversation="kept", turn=1)], rates="model,input,output\nm1,2,8\n")
    books.project.close("2026-07")
    signed = page(books, "2026-07")
    books.write("turnledger.toml", "[retention]\ndays = 1\n")
    assert books.project.prune().calls == 1
    assert page(books, "2026-07") == signed


@pytest.mark.parametrize(("weekday_end", "sunday_end", "is_whole"), [(17, 9, True), (9, 17, False)])
def test_a_last_day_is_compared_with_its_own_weekday(books, weekday_end, sunday_end, is_whole):
    """May 2026 ends on a Sunday, here at 09:00."""
    ends = {day: sunday_end if day % 7 == 3 else weekday_end for day in range(1, 31)} | {31: 9}
    calls = [event(at=f"2026-05-{day:02}T{hour:02}:00:00Z", input=1000, output=0) for day, hour in ends.items()]
    books.load(calls, rates="model,input,output\nm1,2,8\n")
    assert books.value("select is_whole from budget_status where scope = 'total'") is is_whole


def test_a_last_day_that_stops_early_is_not_judged_or_signed_as_whole(books):
    def calls(days, hours):
        return [event(at=f"2026-08-{d:02}T{h:02}:00:00Z", input=10**6, output=0) for d in days for h in hours]

    books.write("budgets.csv", "month,workload,amount\n2026-08,*,185\n")
    books.load(calls(range(1, 31), (6, 12, 17)) + calls([31], [6]), rates="model,input,output\nm1,2,8\n")
    status = "select actual, forecast, status, is_whole from budget_status where scope = 'total'"
    # Thirty days of $6, and $2 of the last.
    assert books.rows(status) == [(182, 186, "projected_over", False)]
    assert "logged only to 06:00. A usual day would add $4.00" in books.cli("close", "2026-08").stdout
    assert "its last day is logged only to 06:00" in page(books, "2026-08")

    books.project.close("2026-08", reopen=True)
    books.load(calls([31], [17]), name="logs/evening.jsonl")
    assert books.rows(status) == [(184, 184, "within", True)]
    assert books.project.close("2026-08").notes == []
    assert "Whole month." in page(books, "2026-08")
