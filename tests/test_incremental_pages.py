"""A page that a run passes over is the page that it would have rendered."""

import shutil

from books import event

RATES = "model,input,cache_read,cache_write,output\nm1,3,0.3,3.75,15\nm2,1,0.1,1.25,5\n"


def call(day, workload, **fields):
    return event(at=f"2026-{day}T12:00:00Z", workload=workload, input=10, **fields)


def assert_follows(books, change, **owner):
    """August's page changes, and to what an empty folder would get."""
    page = books.project.review("2026-08", **owner)
    books.project.publish()
    before = page.read_text()
    change()
    books.project.publish()
    kept = page.read_text()
    shutil.rmtree(books.project.out_dir)
    fresh = books.project.review("2026-08", **owner).read_text()
    assert {"changed": fresh != before, "followed": kept == fresh} == {"changed": True, "followed": True}


def test_a_pruned_month_follows_a_workload_that_returns(books):
    """The page lists the models that lack a contract fact, which only calls that are still held can tell."""
    later = [call(f"10-0{day}", "most") for day in range(1, 6)]
    books.load([call("08-01", "other", model="m2"), *later], rates=RATES, settings="[retention]\ndays = 30\n")
    books.project.prune()
    assert_follows(books, lambda: books.load([call("10-06", "other", model="m2")], name="logs/back.jsonl"))


def test_a_saving_follows_a_rate_that_no_call_paid(books):
    turns = [
        event(at=f"2026-08-12T12:{n:02}:00Z", conversation=f"c{c}", turn=n, input=5000 * n, read=0, output=100)
        for c in range(3)
        for n in range(1, 9)
    ]
    books.load(turns, rates=RATES)
    assert_follows(books, lambda: books.write("rates.csv", RATES.replace("0.3,3.75", "0.3,4.5")))


def test_an_owners_page_follows_an_incident_that_the_whole_review_has_no_room_for(books):
    silenced = [call(f"08-{day:02}", f"w{number}") for number in range(14) for day in range(1, 21)]
    steady = [call(f"{month}-{day:02}", "steady") for month in ("08", "09", "10") for day in range(1, 31)]
    books.load(silenced + steady, rates=RATES)
    last = books.value("select arg_max(workload, alert_id) from variance_alerts where kind = 'silence'")
    assert_follows(books, lambda: books.load([call("10-30", last)], name="logs/back.jsonl"), workload=last)
