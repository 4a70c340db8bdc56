"""Logs as rotation, paging and other versions of a tool leave them."""

import gzip
import json

import pytest

from books import event
from logs import rollout, token_count

SOURCES = """
[[sources]]
path = "live"
workload = "app"
[[sources]]
path = "archive"
workload = "old"
"""


def lines(*sizes):
    return "".join(json.dumps(event(input=size)) + "\n" for size in sizes)


def calls(books):
    return books.rows("select workload, input_tokens from calls order by input_tokens, workload")


@pytest.mark.parametrize("left", [None, "", lines(4)], ids=["moved", "emptied", "reused"])
def test_a_log_rotated_into_a_source_with_another_workload_counts_once(books, left):
    books.write("live/a.jsonl", lines(1, 1, 2))
    books.write("live/b.jsonl", lines(3, 9))
    books.write("turnledger.toml", SOURCES)
    books.project.load()
    books.write("archive/a.1.gz", gzip.compress(lines(1, 1, 2, 3).encode()))
    for name in "ab":
        (books.path / f"live/{name}.jsonl").unlink()
    if left is not None:
        books.write("live/a.jsonl", left)
    books.project.load()
    # b is gone too, but shares one record by chance.
    new = [("app", 4)] if left else []
    assert calls(books) == [("old", 1), ("old", 1), ("old", 2), ("app", 3), ("old", 3), *new, ("app", 9)]


def test_equal_logs_of_two_workloads_both_count(books):
    books.write("live/a.jsonl", lines(1))
    books.write("turnledger.toml", SOURCES)
    books.project.load()
    books.write("archive/a.jsonl", lines(1))
    books.project.load(books.path / "archive")
    assert calls(books) == [("app", 1), ("old", 1)]


def test_leading_nuls_and_an_empty_page_are_no_unknown_format(books):
    books.write("logs/a.jsonl", bytes(5_000_000) + lines(1).encode())
    books.write("logs/b.gz", gzip.compress(bytes(100_000) + lines(20).encode() + bytes(9) + lines(300).encode()))
    books.write("logs/c.jsonl", bytes(64))
    books.write("logs/page.json", '{"data": [], "meta": {"page": 3}}')
    result = books.project.load(books.path / "logs")
    assert (result.unknown_files, result.empty_files, result.rejected) == ([], ["c.jsonl", "page.json"], 0)
    books.write("logs/a.jsonl", bytes(5_000_000) + lines(1, 4000, 1.5).encode())
    result = books.project.load(books.path / "logs")
    assert (result.records, result.first_rejects[0]["line"], result.totals.input_tokens) == (1, 3, 4321)


def test_tempos_newer_wrapper(books):
    counts = {"gen_ai.usage.input_tokens": "70", "gen_ai.usage.output_tokens": "5", "gen_ai.request.model": "m1"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in counts.items()]
    span = {"traceId": "dA==", "spanId": "cw==", "startTimeUnixNano": "1786000000000000000", "attributes": attributes}
    download = {"trace": {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}, "metrics": {}}
    books.load(json.dumps(download, indent=1), name="trace.json")
    assert books.rows("select model, input_tokens, output_tokens from calls") == [("m1", 70, 5)]


def test_codex_siblings_with_equal_counts_are_two_calls_once_their_parent_shows_it(books):
    past = token_count(1000, 1000)
    for fork in ("f1", "f2"):
        books.write(f"logs/{fork}.jsonl", rollout(fork, past, token_count(1200, 200), minute=5, forked_from_id="p"))
        books.write(f"logs/{fork}s.jsonl", rollout(f"{fork}s", token_count(30, 30), minute=5, parent_thread_id="p"))
    assert books.project.load(books.path / "logs").totals.input_tokens == 1000 + 200 + 30
    books.write("logs/p.jsonl", rollout("p", past))
    assert books.project.load(books.path / "logs").totals.input_tokens == 1000 + 2 * 200 + 2 * 30


def test_what_codex_siblings_may_each_have_spent_is_said_until_their_parent_is_loaded(books):
    first = token_count(10**6, 10**6)
    for file, thread in enumerate(("a", "b", "b", "c")):
        books.write(f"logs/{file}.jsonl", rollout(thread, first, minute=ord(thread) - 96, parent_thread_id="p"))
    books.write("logs/fork.jsonl", rollout("fork", first, minute=9, forked_from_id="a"))
    books.write("rates.csv", "model,input,output\nm1,2,8\n")
    result = books.project.run(books.path / "logs")
    assert books.rows("select gap, calls, cost from log_gaps") == [("parent_thread", 2, 4)]
    assert (result.load.totals.cost, result.notes[0].startswith("Spend may lack $4.00")) == (2, True)
    assert "parent of Codex threads" in result.review.read_text()
    assert "With care: gaps in the logs may make spend too low" in result.review.read_text()
    assert books.load(rollout("p", token_count(500_000, 500_000)), name="logs/p.jsonl").totals.cost == 7
    assert books.rows("from log_gaps") == []


def test_a_mapping_reaches_an_index_a_quote_and_names_that_differ_in_case(books):
    columns = {"event_time": "at", "input_tokens_actual": "n.0", "output_tokens_actual": "N.out", "team": "it's"}
    mapping = "".join(f'{name} = "{column}"\n' for name, column in (columns | {"turn_number": "At"}).items())
    record = {"at": "2026-08-12T09:30:00Z", "At": 4, "model": "m1", "n": [70], "N": {"out": 5}, "it's": "search"}
    books.write("logs/a.jsonl", [record])
    books.write("turnledger.toml", f'[[sources]]\npath = "logs"\n[sources.columns]\n{mapping}')
    books.project.load()
    assert books.rows("select input_tokens, output_tokens, team, turn_number from calls") == [(70, 5, "search", 4)]
