"""A bad record is rejected with its field and reason; a good one beside it loads."""

import json
from datetime import UTC, datetime

import pytest

from books import event
from turnledger.loading.streams import MAX_RECORD_BYTES

INPUT = "input_tokens_actual"
REJECTED = [
    (event(input=1.7), INPUT, "whole number"),
    (event(input="1.7"), INPUT, "whole number"),
    (event(input=True), INPUT, "whole number"),
    (event(input=-1), INPUT, "whole number"),
    (event(input=10**20), INPUT, "whole number"),
    (event(input=float("inf")), INPUT, "whole number"),
    (event(input=[5]), INPUT, "whole number"),
    (event(input="0x10"), INPUT, "whole number"),
    (event(input="1.000"), INPUT, "decimal point"),
    (event(input=5, output="many"), "output_tokens_actual", "whole number"),
    (event(input=5, turn=2.5), "turn_number", "whole number"),
    (event(estimate=False), "input_tokens_estimated", "whole number"),
    (event(input=10, read=6, write=5), INPUT, "whole prompt"),
    (event(output=10, reasoning_tokens_actual=11), "reasoning_tokens_actual", "larger"),
    (event(), INPUT, "missing"),
    (event(error_class="none"), INPUT, "missing"),
    (event(input=5, model=None), "model", "missing"),
    (event(input=5, model=" "), "model", "missing"),
    (event(input=5, at=None), "event_time", "missing"),
    (event(input=5, at="yesterday"), "event_time", "not a date"),
    (event(input=5, at="2026-02-30T00:00:00Z"), "event_time", "not a date"),
    (event(input=5, at="2026-08-12 09:00 IST"), "event_time", "not a date"),
    (event(input=5, at="2026-08-12T09:00:00+25:00"), "event_time", "not a date"),
    (event(input=5, at=46000), "event_time", "not a date"),
    (event(input=5, at="1970-01-01T00:00:00Z"), "event_time", "before 2015"),
    (event(input=5, at="2099-01-01T00:00:00Z"), "event_time", "future"),
    (event(input=5, call_kind="summary"), "call_kind", "neither"),
    (event(input=5, actual_basis="after"), "actual_basis", "neither"),
    (event(input=5, compaction_triggered="maybe"), "compaction_triggered", "neither"),
    (event(input=5, latency_ms="slow"), "latency_ms", "number"),
    (event(input=5, Model="m2"), None, "two spellings"),
    (event(input=5, extra=json.loads("[" * 250 + "]" * 250)), None, "nested"),
    ([1, 2], "event_time", "missing"),
]
KEPT = [
    ({"input": "1000"}, "input_tokens", 1000),
    ({"input": 1000.0}, "input_tokens", 1000),
    ({"input": " 1,000 "}, "input_tokens", 1000),
    ({"input": 5}, "output_tokens", None),
    ({"input": 5, "output": "N/A"}, "output_tokens", None),
    ({"input": 5, "latency_ms": "2,410.5"}, "latency_ms", 2410.5),
    ({"input": 5, "latency_ms": float("nan")}, "latency_ms", None),
    ({"input": 5}, "cache_read_tokens", None),
    ({"input": 5, "write": 2}, "cache_read_tokens", 0),
    ({"input": 5, "at": "2026-08-12T01:00:00+02:00"}, "event_time", datetime(2026, 8, 11, 23, tzinfo=UTC)),
    ({"input": 5, "at": "2026-08-12t01:00:00.5-0330"}, "event_time", datetime(2026, 8, 12, 4, 30, 0, 500000, UTC)),
    ({"input": 5, "at": "2026-08-12 01:00:00"}, "event_time", datetime(2026, 8, 12, 8, tzinfo=UTC)),
    ({"input": 5, "at": "2026-01-12 01:00:00"}, "event_time", datetime(2026, 1, 12, 9, tzinfo=UTC)),
    ({"input": 5, "at": "Aug 12, 2026 12:05 AM"}, "event_time", datetime(2026, 8, 12, 7, 5, tzinfo=UTC)),
    ({"input": 5, "read": float("nan")}, "cache_read_tokens", None),
    *(
        ({"input": 5, "request_id": word}, "request_id", None)
        for word in ("None", "N/A", "NaN", "undefined", "-", "unknown", "\\N", "<NA>", "1.23457E+17")
    ),
    ({"input": 5, "conversation": "N/A"}, "conversation_ref", None),
    ({"input": 5, "service_tier": "-"}, "service_tier", "standard"),
    ({"input": 5, "error_class": "N/A"}, "error_class", None),
    ({"input": 5, "error_class": "OK"}, "error_class", "none"),
    ({"input": 5, "conversation": 4821.0}, "conversation_ref", "4821"),
    ({"input": 5, "compaction_triggered": "TRUE"}, "compaction_triggered", True),
    ({"input": 5, "service_tier": "Default"}, "service_tier", "standard"),
    ({"input": 5, "team": "R&D <b>=1+1</b>"}, "team", "R&D <b>=1+1</b>"),
    ({"input": 5, "error_class": "None"}, "error_class", "none"),
    ({"error_class": "Threshold Exceeded"}, "error_class", "threshold_exceeded"),
    ({"error_class": "the model said no"}, "error_class", "other"),
    ({"input": 5, "text": "cut \ud83d here"}, "input_tokens", 5),
    ({"input": 5, "text": "[{" * 300}, "input_tokens", 5),
]


@pytest.fixture(scope="module")
def loaded(module_books):
    kept = [event(workload=f"case{number}", **fields) for number, (fields, _, _) in enumerate(KEPT)]
    module_books.load([record for record, _, _ in REJECTED] + kept, settings='timezone = "America/Los_Angeles"')
    rejects = {row["line"]: row for row in module_books.dicts("select * from rejects")}
    return rejects, {row["workload"]: row for row in module_books.dicts("select * from calls")}


@pytest.mark.parametrize("number", range(len(REJECTED)))
def test_rejected(loaded, number):
    _, field, reason = REJECTED[number]
    reject = loaded[0][number + 1]
    assert reject["field"] == field
    assert reason in reject["reason"]


@pytest.mark.parametrize("number", range(len(KEPT)))
def test_kept(loaded, number):
    _, column, expected = KEPT[number]
    assert loaded[1][f"case{number}"][column] == expected


def test_a_line_over_the_limit_is_rejected_and_one_under_it_loads(books):
    def padded(size, length):
        return json.dumps(event(input=size, text="x" * length)) + "\n"

    books.load(padded(1, 0) + padded(10, MAX_RECORD_BYTES) + padded(100, MAX_RECORD_BYTES - 1000) + "{oops\n")
    [too_long, invalid] = books.rows("select line, reason from rejects order by line")
    assert (too_long[0], invalid[0]) == (2, 4)
    assert "64 MiB" in too_long[1]
    assert books.value("select sum(input_tokens) from calls") == 101


def test_bytes_that_are_not_utf8_matter_only_in_a_stored_name(books):
    body = "event_time,model,workload,input_tokens_actual,note\n2026-08-12,m1,cafe,1,café\n2026-08-12,m1,café,2,\n"
    books.load(body.encode("cp1252"), name="a.csv")
    assert books.rows("select line, field from rejects") == [(3, "workload")]
    assert books.rows("select workload from calls") == [("cafe",)]


def test_a_transcripts_bad_lines_are_rejected_under_their_own_names(books):
    def line(number, **usage):
        message = {"id": f"msg_{number}", "model": "m1", "content": "\ud83d", "usage": {"input_tokens": 3} | usage}
        return json.dumps({"type": "assistant", "timestamp": "2026-08-12T12:00:00Z", "message": message}) + "\n"

    books.load(line(1) + line(2, output_tokens=1.7) + line(3)[:60] + "\n" + line(4, cache_read_input_tokens=True))
    assert books.rows("select line, field from rejects order by line") == [
        (2, "usage.output_tokens"),
        (3, None),
        (4, "usage.cache_read_input_tokens"),
    ]
    assert books.rows("select request_id from calls") == [("msg_1",)]


def test_a_cost_event_inside_a_transcript_is_not_passed_over(books):
    books.load([{"type": "user", "sessionId": "s"}, event(input=5)])
    assert books.rows("select line from rejects") == [(2,)]


def test_one_id_on_calls_of_different_sizes_and_times_identifies_nothing(books):
    calls = [event(at=f"2026-08-1{day}", request_id="chatcmpl-123", input=1000 * day) for day in (1, 2, 3)]
    assert books.load(calls).totals.reused_ids == 1
    assert books.rows("select count(*), sum(input_tokens) from calls") == [(3, 6000)]


def test_spans_with_no_known_usage_are_named(books):
    usage = {"key": "llm.token_count.prompt", "value": {"intValue": "5"}}
    span = {"traceId": "a1", "spanId": "b1", "startTimeUnixNano": "1786536000000000000", "attributes": [usage]}
    result = books.load([{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}], name="spans.jsonl")
    assert (result.records, result.empty_files) == (0, ["spans.jsonl"])


def test_a_field_given_twice_is_rejected(books):
    twice = json.dumps(event(input=5))[:-1] + ', "input_tokens_actual": 7}'
    other_twice = json.dumps(event(input=30))[:-1] + ', "note": 1, "note": 2}'
    result = books.load(f"{twice}\n{other_twice}\n")
    assert result.totals.input_tokens == 30
    [(line, reason)] = books.rows("select line, reason from rejects")
    assert line == 1 and "one field twice" in reason
