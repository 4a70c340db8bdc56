"""Pruning removes conversations and changes no amount."""

import json
import shutil
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest

from books import event
from turnledger import AuditError, TurnledgerError, UsageError, pruning

RATES = "model,input,cache_read,cache_write,output\nm1,3,0.3,3.75,15\n"
SOURCE = '[[sources]]\npath = "logs"\n'
KEEP_30_DAYS = SOURCE + "[retention]\ndays = 30\n"
# Strings that compress badly and share nothing, so that finding them in the file's bytes means something.
OLD, SPANNING, NEW = "Zq7xWk9vJ3pLm2RtYb5N", "Hc4dGs8fAe1uXo6iTw0K", "Vn3yBr5gQa9jEz2lUp7D"
FIGURES = (
    "select * exclude (pruned_calls, last_event_at) from daily_spend order by all",
    "select * exclude (card_id) from daily_usage order by all",
    "select * from daily_history order by all",
    "select * from cache_misses order by all",
    "select day, token_reduction, compaction_cost, net_saving, status from compactions order by all",
)


def turn(conversation, day, number, **fields):
    at = f"{day}T12:{number:02}:00Z"
    return event(at=at, conversation=conversation, turn=number, request_id=f"msg_{conversation}{number}", **fields)


TRAFFIC = [
    turn(OLD, "2026-06-01", 1, input=10_000, write=10_000, output=500),
    turn(OLD, "2026-06-01", 2, input=11_000, read=0, write=11_000, output=500),
    turn(OLD, "2026-06-01", 3, input=4_000, write=4_000, output=100, compaction_triggered=True),
    turn(OLD, "2026-06-01", 4, estimate=4_500),
    event(at="2026-06-02T08:00:00Z", input=70, output=7, model="mystery"),
    turn(SPANNING, "2026-06-01", 1, input=20_000, output=100),
    turn(SPANNING, "2026-08-01", 2, input=21_000, output=100),
    turn(NEW, "2026-08-12", 1, input=1_000, output=10),
]
# 25,000 written at 3.75, 42,000 uncached at 3 and 1,310 out at 15.
TOTAL = Decimal("0.2394")


def figures(books):
    return [books.rows(sql) for sql in FIGURES]


def spend(books):
    return books.rows("select sum(calls), sum(cost) from daily_spend")[0]


def files_holding(books, text):
    paths = [path for path in books.path.rglob("*") if path.is_file() and "logs" not in path.parts]
    return sorted(path.name for path in paths if text.encode() in path.read_bytes())


@pytest.fixture
def filled(books):
    books.load(TRAFFIC, rates=RATES, settings=KEEP_30_DAYS)
    return books


def test_nothing_is_pruned_without_a_period(books):
    books.load(TRAFFIC, rates=RATES)
    done = books.cli("prune")
    assert (done.returncode, books.value("select count(*) from calls")) == (0, 8)
    assert "no period is set" in done.stdout


def test_whole_conversations_go_and_every_figure_stays(filled):
    before = figures(filled)
    assert filled.project.prune(dry_run=True).calls == 5
    assert filled.value("select count(*) from calls") == 8

    result = filled.project.prune()
    assert (str(result.before), result.conversations, result.calls) == ("2026-07-13", 1, 5)
    assert result.cost == Decimal("0.11025")
    assert filled.rows("select conversation_ref from calls order by day") == [(SPANNING,), (SPANNING,), (NEW,)]
    assert figures(filled) == before
    assert spend(filled) == (8, TOTAL)
    assert filled.project.prune().calls == 0


def test_pruned_values_leave_the_files_bytes_and_the_pages(filled):
    filled.project.run()
    filled.project.export("parquet")
    assert {"ledger.duckdb", "review-2026-06.html"} <= set(files_holding(filled, OLD))
    exported = filled.project.parquet_dir / "calls.parquet"
    assert OLD in pq.read_table(exported)["conversation_ref"].to_pylist()

    filled.project.prune()
    assert files_holding(filled, OLD) == []
    assert OLD not in pq.read_table(exported)["conversation_ref"].to_pylist()
    assert "$0.17 on 6 calls" in (filled.path / "out/review-2026-06.html").read_text()
    assert filled.project.ledger_path.stat().st_mode & 0o077 == 0


def test_source_files_do_not_bring_pruned_calls_back_but_late_events_count(filled):
    filled.project.prune()
    shutil.copy(filled.path / "logs/events.jsonl", filled.path / "logs/copy.jsonl")
    later_copy = TRAFFIC[0] | {"event_time": "2026-06-01T12:01:05Z"}
    filled.write("logs/events.jsonl", [later_copy, *reversed(TRAFFIC)])
    assert filled.project.load().already_pruned == 11
    assert spend(filled) == (8, TOTAL)

    # The actual of an estimate that was pruned.
    filled.write("logs/late.jsonl", [turn(OLD, "2026-06-01", 4, input=1_000_000, output=0)])
    done = filled.cli("load")
    assert "1 new record dated in a pruned period" in done.stderr
    assert spend(filled) == (9, TOTAL + 3)


def test_a_corrected_rate_reprices_pruned_totals(filled):
    filled.project.prune()
    history = filled.value("select sum(history_cost) from daily_history")
    filled.write("rates.csv", "model,input,cache_read,cache_write,output\nm1,6,0.6,7.5,30\nmystery,100,,,1000\n")
    assert spend(filled) == (8, 2 * TOTAL + Decimal("0.014"))
    assert filled.value("select sum(history_cost) from daily_history") == 2 * history
    parts = "fixed_cost + history_cost + unattributed_cost + new_cost + output_cost"
    assert filled.value(f"select sum({parts}) from daily_history") == 2 * TOTAL + Decimal("0.014")


def test_pruned_calls_keep_their_band_and_their_side_of_a_midday_change(books):
    rates = "model,valid_from,above_tokens,input\nm1,,,1\nm1,,100,2\nm1,2026-06-01 12:30,,5\n"
    sizes = {"12:10": 100, "12:20": 101, "12:40": 10}
    calls = [event(at=f"2026-06-01T{time}:00Z", input=size) for time, size in sizes.items()]
    books.load(calls, rates=rates, settings=KEEP_30_DAYS)
    assert books.project.prune(as_of="2026-08-01").calls == 3
    assert spend(books) == (3, Decimal("0.000352"))


def test_erasing_one_conversation_changes_no_amount(books):
    address = "alice@example.com"
    books.load([*TRAFFIC, turn(address, "2026-08-12", 1, input=500, output=0) | {"request_id": None}], rates=RATES)
    books.project.run()
    before = figures(books)
    for reference in (NEW, address):
        assert books.project.prune(conversation=reference).calls == 1
    assert figures(books) == before
    assert files_holding(books, NEW) == []
    assert books.value("select count(distinct conversation_ref) from calls") == 2
    with pytest.raises(TurnledgerError, match="No conversation"):
        books.project.prune(conversation=NEW)


def test_erasing_a_fork_clears_its_file_name_and_its_copies_of_the_parents_calls(books):
    def line(session, number):
        message = {"id": f"msg_{number}", "model": "m1", "usage": {"input_tokens": 1000, "output_tokens": 0}}
        at = f"2026-08-12T12:0{number}:00Z"
        return {"type": "assistant", "timestamp": at, "sessionId": session, "message": message}

    books.write(f"logs/{SPANNING}.jsonl", [line(SPANNING, 1)])
    books.load([line(OLD, 1), line(OLD, 2)], name=f"logs/{OLD}.jsonl", rates=RATES, settings=SOURCE)
    books.project.load()
    books.project.prune(conversation=OLD)
    books.project.load()
    assert files_holding(books, OLD) == []
    assert books.rows("select conversation_ref from calls") == [(SPANNING,)]
    assert spend(books) == (2, Decimal("0.006"))


def test_an_incident_outlives_its_calls(books):
    days = [f"2026-06-{day:02}" for day in range(1, 11)]
    calls = [
        turn(f"c{day[-2:]}x{number}", day, 1, estimate=1000, input=(1100 if day < days[5] else 1000) + number % 2)
        for day in days
        for number in range(20)
    ]
    books.load(calls, rates=RATES, settings=KEEP_30_DAYS)
    sql = "select alert_id, opened_on::varchar, resolved_on::varchar, bias from variance_alerts where kind = 'bias'"
    [incident] = books.rows(sql)
    assert incident[1:] == ("2026-06-03", "2026-06-08", 0.1005)
    assert books.project.prune(as_of="2026-07-08").calls == 140
    assert books.rows(sql) == [incident]


def test_a_future_date_is_refused(filled):
    with pytest.raises(UsageError, match="future"):
        filled.project.prune(as_of="2099-01-01")


def test_a_prune_that_would_change_a_figure_is_rolled_back(filled, monkeypatch):
    read_sql = pruning.read_sql
    lose_totals = ("from leaving_totals;", "from leaving_totals limit 0;")
    monkeypatch.setattr(pruning, "read_sql", lambda name: read_sql(name).replace(*lose_totals))
    with pytest.raises(AuditError, match="nothing was pruned"):
        filled.project.prune()
    assert filled.value("select count(*) from calls") == 8


def test_the_next_prune_finishes_an_interrupted_one(filled, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "compact_ledger", lambda *arguments: None)
        filled.project.prune()
    assert "ledger.duckdb" in files_holding(filled, OLD)
    filled.project.prune()
    assert files_holding(filled, OLD) == []


def test_the_parquet_export_is_refreshed_by_each_run_and_keeps_money_exact(filled):
    done = filled.cli("export", "parquet")
    assert "history_allocations.parquet" in done.stdout
    filled.write("logs/more.jsonl", json.dumps(event(input=1_000_000, output=0)) + "\n")
    filled.project.run()
    total = duckdb.execute("select sum(cost) from read_parquet(?)", [str(filled.project.parquet_dir / "calls.parquet")])
    assert total.fetchall() == [(TOTAL + 3,)]


def test_erasing_clears_a_reference_that_has_no_calls_left(books):
    log = books.write("logs/old.jsonl", [turn(OLD, "2026-08-12", 1, input=5, output=0)])
    books.load([TRAFFIC[-1]], name=f"logs/{OLD}.jsonl", rates=RATES, settings=SOURCE)
    books.project.run()
    books.project.unload(log)
    assert {"ledger.duckdb", "review-2026-08.html"} <= set(files_holding(books, OLD))
    with pytest.raises(TurnledgerError, match="has been cleared"):
        books.project.prune(conversation=OLD)
    assert files_holding(books, OLD) == []


def test_a_later_copy_of_a_pruned_call_is_known_by_an_id_of_any_kind(books):
    first = event(at="2026-06-01T12:00:00Z", request_id="r-1", input=1_000_000, output=0)
    books.load([first], rates=RATES, settings=KEEP_30_DAYS)
    books.project.prune(as_of="2026-08-01")
    copy = first | {"event_time": "2026-06-01T12:00:05Z"}
    assert books.load([copy, copy | {"workload": "other"}], name="logs/gateway.jsonl").already_pruned == 1
    assert spend(books) == (2, 6)


def test_a_pruned_months_review_does_not_blame_the_logs(filled):
    filled.project.prune(as_of="2026-12-01")
    page = filled.project.review("2026-06").read_text()
    assert (page.count("have been pruned"), "Log <code>conversation_ref" in page) == (4, False)


def test_a_later_turn_of_an_erased_conversation_counts_under_another_name(filled):
    filled.project.prune(conversation=NEW)
    records = [*TRAFFIC, turn(NEW, "2026-08-12", 2, input=1_000_000, output=0) | {"request_id": "msg_2"}]
    filled.write("logs/again.jsonl", records)
    filled.project.run()
    assert (spend(filled), files_holding(filled, NEW)) == ((9, TOTAL + 3), [])

    assert filled.project.prune(conversation=NEW).calls == 1
    filled.write("logs/once-more.jsonl", records)
    assert (filled.project.load().already_pruned, spend(filled)) == (2, (9, TOTAL + 3))


def test_a_file_with_more_identical_rows_than_were_pruned_adds_the_rest(books):
    row = event(at="2026-06-01T00:00:00Z", input=1_000_000)
    books.write("logs/copy.jsonl", [row] * 2)
    books.load([row] * 2, rates=RATES, settings=KEEP_30_DAYS)
    for rows in (3, 4):
        books.project.prune(as_of="2026-08-01")
        books.load([row] * rows, name=f"logs/{rows}.jsonl")
        assert spend(books) == (rows, 3 * rows)
