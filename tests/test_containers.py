"""The same three events give the same ledger however they were saved."""

import gzip
import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from books import event
from turnledger import TurnledgerError
from turnledger.loading import streams

HEADER = ["event_time", "model", "workload", "input_tokens_actual", "output_tokens_actual"]
TIMES = [datetime(2026, 8, day, 12, 30, tzinfo=UTC) for day in (3, 13, 14)]
INPUTS = [1000, 13980, 7]


def rows(name):
    return [[f"{at:%Y-%m-%dT%H:%M:%SZ}", "m1", name, size, 5] for at, size in zip(TIMES, INPUTS, strict=True)]


def records(name):
    return [dict(zip(HEADER, row, strict=True)) for row in rows(name)]


def lines(name, end="\n"):
    return "".join(json.dumps(record) + end for record in records(name))


def text(name, mark=",", end="\n", header=HEADER, cell=str):
    return "".join(mark.join(map(cell, row)) + end for row in [header, *rows(name)])


def with_times(name, spelling):
    body = "".join(f'"{spelling(at)}",m1,{name},{size},5\n' for at, size in zip(TIMES, INPUTS, strict=True))
    return ",".join(HEADER) + "\n" + body


def parquet(name):
    table = pa.Table.from_pylist(records(name))
    table = table.set_column(0, "event_time", pa.array(TIMES, pa.timestamp("us", "Asia/Tokyo")))
    table = table.set_column(3, "input_tokens_actual", pa.array(INPUTS, pa.float64()))
    sink = io.BytesIO()
    pq.write_table(table, sink)
    return sink.getvalue()


def workbook(name, cells=None):
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"default_date_format": "d/m/yy h:mm", "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("B1", "August usage")
        typed = cells or [[at, *row[1:]] for at, row in zip(TIMES, rows(name), strict=True)]
        for number, row in enumerate([HEADER, *typed], start=2):
            sheet.write_row(number, 1, row)
    return sink.getvalue()


SAVED = {
    "jsonl": lines,
    "jsonl_crlf_blank_lines": lambda name: "\r\n" + lines(name, "\r\n\r\n"),
    "jsonl_bom": lambda name: lines(name).encode("utf-8-sig"),
    "jsonl_utf16": lambda name: lines(name).encode("utf-16"),
    "jsonl_no_last_line_end": lambda name: lines(name).rstrip(),
    "jsonl_camel_case": lambda name: lines(name).replace("event_time", "eventTime").replace("input_t", "Input T"),
    "jsonl_gz": lambda name: gzip.compress(lines(name).encode()),
    "json_array": lambda name: json.dumps(records(name)),
    "json_pretty": lambda name: json.dumps(records(name), indent=2),
    "json_objects": lambda name: "".join(json.dumps(record, indent=1) for record in records(name)),
    "json_wrapped": lambda name: json.dumps({"count": 3, "events": records(name)}, indent=2),
    "json_wrapped_with_metadata": lambda name: json.dumps({"meta": {"page": 1}, "data": records(name), "next": {}}),
    "times_dotted_month_first": lambda name: with_times(name, lambda at: f"{at:%m.%d.%Y %H:%M}"),
    "json_braces_in_text": lambda name: json.dumps([row | {"note": '}\\"{ \\'} for row in records(name)]),
    "json_gz": lambda name: gzip.compress(json.dumps(records(name)).encode()),
    "csv": text,
    "tsv": lambda name: text(name, "\t"),
    "csv_semicolons": lambda name: "sep=;\r\n" + text(name, ";", "\r\n"),
    "csv_old_mac": lambda name: text(name, end="\r"),
    "csv_quoted_spaced": lambda name: text(name, ", ", cell=lambda value: f'"{value}"'),
    "csv_title_and_gaps": lambda name: "August usage\n\n" + text(name, end="\n,,,,\n\n"),
    "csv_header_case": lambda name: text(name, header=[word.replace("_", " ").title() for word in HEADER]),
    "csv_header_repeated": lambda name: text(name) + ",".join(HEADER) + "\n",
    "csv_utf16": lambda name: text(name, "\t").encode("utf-16"),
    "csv_thousands": lambda name: text(name).replace("13980", '"13,980"').replace("1000", "1000.0"),
    "csv_gz": lambda name: gzip.compress(text(name).encode()),
    "times_us": lambda name: with_times(name, lambda at: f"{at.month}/{at.day}/{at.year} 12:30 PM"),
    "times_british": lambda name: with_times(name, lambda at: f"{at:%d/%m/%y %H:%M}"),
    "times_german": lambda name: with_times(name, lambda at: f"{at:%d.%m.%Y %H:%M:%S}"),
    "times_words": lambda name: with_times(name, lambda at: f"{at:%a, %d %b %Y %H:%M:%S} GMT"),
    "times_offset": lambda name: with_times(name, lambda at: f"{at:%Y-%m-%d} 18:00+05:30"),
    "times_unix": lambda name: with_times(name, lambda at: at.timestamp()),
    "times_unix_ms": lambda name: with_times(name, lambda at: int(at.timestamp()) * 1000),
    "parquet": parquet,
    "parquet_gz": lambda name: gzip.compress(parquet(name)),
    "xlsx": workbook,
    "xlsx_gz": lambda name: gzip.compress(workbook(name)),
}


@pytest.fixture(scope="module")
def loaded(module_books):
    # No file name says what it holds.
    for number, (name, save) in enumerate(SAVED.items()):
        module_books.write(f"logs/{number}.dat", save(name))
    result = module_books.project.load(module_books.path / "logs")
    return result, module_books.rows("select workload, event_time, input_tokens, output_tokens from calls order by 2")


@pytest.mark.parametrize("name", SAVED)
def test_gives_the_clean_files_calls(loaded, name):
    _, calls = loaded
    assert [call[1:] for call in calls if call[0] == name] == list(zip(TIMES, INPUTS, [5] * 3, strict=True))


def test_nothing_is_rejected(loaded):
    result, _ = loaded
    assert (result.first_rejects, result.unknown_files, result.unfinished_files) == ([], [], [])


def test_rejects_have_their_true_line_in_every_container(books):
    good, bad = event(input=1), event(input=1.7)
    head = "event_time,model,input_tokens_actual,note\n"
    books.write("logs/a.jsonl", f"\n{json.dumps(good)}\r\n\n\n{json.dumps(bad)}\n")
    books.write("logs/b.json", json.dumps([good, bad], indent=1))  # [, five lines of the first, then line 7.
    books.write("logs/c.csv", f'Title\n{head}2026-08-12,m1,2,"two\nlines"\n\n2026-08-12,m1,1.7,\n2026-08-12,m1\n')
    books.write("logs/d.xlsx", workbook("w", [["2026-08-12", "m1", "w", 3, 0], ["2026-08-12", "m1", "w", True, 0]]))
    table = pa.table({"event_time": ["2026-08-12"] * 2, "model": ["m1"] * 2, "input_tokens_actual": [4, 1.7]})
    pq.write_table(table, books.path / "logs/e.parquet")
    books.project.load(books.path / "logs")

    field = "input_tokens_actual"
    assert books.rows("select file, line, field from rejects order by all") == [
        ("a.jsonl", 5, field),
        ("b.json", 7, field),
        ("c.csv", 6, field),
        ("c.csv", 7, None),
        ("d.xlsx", 5, field),
        ("e.parquet", 2, field),
    ]
    assert books.rows("select input_tokens from calls order by 1") == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize("second_note", ["ok", '"also open'])
def test_an_unclosed_quote_costs_only_its_own_row(books, second_note):
    notes = ['"never closed', "ok", second_note, "ok"]
    body = "".join(f"2026-08-12,m1,{10**place},{note}\n" for place, note in enumerate(notes))
    books.load("event_time,model,input_tokens_actual,note\n" + body, name="a.csv")

    lost = [(2,)] if second_note == "ok" else [(2,), (4,)]
    assert books.rows("select line from rejects order by 1") == lost
    assert books.value("select sum(input_tokens) from calls") == (1110 if second_note == "ok" else 1010)


def test_records_that_straddle_blocks_are_whole(books):
    count = 3 * streams.BLOCK_BYTES // 1000
    padded = [event(input=size, note="x" * 990) for size in range(count)]
    books.write("logs/a.jsonl", [row | {"workload": "a"} for row in padded] + [event(input=-1)])
    books.write("logs/b.json", json.dumps([row | {"workload": "b"} for row in padded] + [event(input=-1)], indent=0))
    note = '"' + "x\r\n" * 330 + '"'
    body = "".join(f"2026-08-12,m1,c,{size},{note}\r\n" for size in [*range(count), -1])
    books.write("logs/c.csv", "event_time,model,workload,input_tokens_actual,note\r\n" + body)
    books.project.load(books.path / "logs")

    total = count * (count - 1) // 2
    assert books.rows("select count(*), sum(input_tokens) from calls group by workload") == [(count, total)] * 3
    assert books.rows("select line from rejects order by file") == [(count + 1,), (7 * count + 2,), (331 * count + 2,)]


def test_a_date_that_could_be_either_order_waits_for_the_setting(books):
    result = books.load("event_time,model,input_tokens_actual\n03/04/2026,m1,1\n", name="a.csv")
    assert "date_order" in result.first_rejects[0]["reason"]

    books.write("turnledger.toml", 'date_order = "day-first"')
    books.project.load(books.path / "a.csv")
    assert books.rows("select day::varchar, (select count(*) from rejects) from calls") == [("2026-04-03", 0)]


def test_unknown_and_damaged_files_are_named_and_the_rest_loads(books):
    books.write("logs/good.jsonl", [event(input=1)])
    books.write("logs/notes.txt", "Dear finance team,\n")
    books.write("logs/other.json", '{"name": "something else"}\n')
    books.write("logs/cut.parquet", parquet("w")[:200])
    books.write("logs/cut.xlsx", workbook("w")[:900])
    books.write("logs/twice.csv", "event_time,model,Model,input_tokens_actual\n")
    result = books.project.load(books.path / "logs")

    assert result.unknown_files == ["notes.txt", "other.json"]
    assert list(result.unreadable_files) == ["cut.parquet", "cut.xlsx", "twice.csv"]
    assert result.records == 1
    assert result.is_over_reject_limit


def test_a_path_with_nothing_readable_is_an_error(books):
    with pytest.raises(TurnledgerError, match=r"notes\.txt is in no known format"):
        books.load("Dear finance team,\n", name="notes.txt")


@pytest.mark.parametrize("kind", ["gzip", "json"])
def test_a_file_cut_short_loads_its_start_and_then_its_rest(books, kind):
    events = [event(input=1, request_id=f"{number * 7919:x}") for number in range(20_000)]
    whole = gzip.compress("".join(json.dumps(row) + "\n" for row in events).encode())
    whole = whole if kind == "gzip" else json.dumps(events).encode()
    result = books.load(whole[: len(whole) // 2], name="a")
    assert 5_000 < result.records < 15_000
    assert result.is_over_reject_limit

    books.load(whole, name="a")
    assert books.rows("select count(*), max(copies), (select count(*) from rejects) from calls") == [(20_000, 1, 0)]


def test_a_stray_quote_closed_rows_later_swallows_nothing(books):
    notes = ['"Why is', "ok", "ok", 'a screen of 27"']
    body = "".join(f"2026-08-12,m1,{10**place},{note}\n" for place, note in enumerate(notes))
    books.load("event_time,model,input_tokens_actual,note\n" + body + "#12,m1\n# a remark, typed\n", name="a.csv")
    assert books.rows("select line from rejects order by 1") == [(2,), (6,)]
    assert books.value("select sum(input_tokens) from calls") == 1110


def test_a_second_header_in_another_order_stops_the_file(books):
    first = "event_time,model,input_tokens_actual,output_tokens_actual\n2026-08-12,m1,1000,1\n"
    second = "event_time,model,output_tokens_actual,input_tokens_actual\n2026-08-13,m1,2,2000\n"
    result = books.load(first + second, name="a.csv")
    assert (result.is_over_reject_limit, result.first_rejects[0]["line"]) == (True, 3)
    assert books.rows("select input_tokens, output_tokens from calls") == [(1000, 1)]


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ("model,input,output\nx,3,15\nmodel,output,input\nm1,15,3\n", "rates.csv:3: .*second header"),
        ("Contract rates in EUR per 1M tokens\nmodel,input\nm1,3\n", "rates.csv:1: .*not in USD"),
        ("Prices per 1K\nmodel,input\nm1,0.003\n", "rates.csv:1: .*per million"),
        ("model,input\nm1,0.003\n# all prices per 1K tokens\n", "rates.csv:3: .*per million"),
    ],
)
def test_a_rate_card_that_would_be_misread_is_refused(books, rates, message):
    with pytest.raises(TurnledgerError, match=message):
        books.load([event(input=1)], rates=rates)


def test_the_date_that_shows_the_order_may_come_late_and_a_decimal_column_is_a_count(books):
    times = ["08/01/2026"] * 60_000 + ["08/19/2026"]
    sizes = pa.array([Decimal("500.000")] * len(times))
    pq.write_table(pa.table({"event_time": times, "model": ["m1"] * len(times), HEADER[3]: sizes}), books.path / "a")
    books.project.load(books.path / "a")
    assert books.rows("select day::varchar, input_tokens from daily_spend order by 1") == [
        ("2026-08-01", 30_000_000),
        ("2026-08-19", 500),
    ]
