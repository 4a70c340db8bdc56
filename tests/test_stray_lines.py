"""A line that does not belong in its file is rejected where it stands, and never passed over."""

import json

import pytest

from books import event
from logs import NOON, chat, export, generation, message, span, spend_log

REJECTS = "select file, line from rejects order by all"
LOGS = {
    "responses": lambda name: chat(name, choices=[{"index": 0}]),
    "otel": lambda name: export("svc", span(name, "s", input_tokens=100, output_tokens=1)),
    "langfuse": lambda name: generation(name, "p", {"input": 100, "output": 1}),
    "litellm": lambda name: spend_log(name, "t"),
    "events": lambda name: event(request_id=name, input=100),
    "claude-code": lambda name: {
        "type": "assistant",
        "sessionId": name,
        "uuid": name,
        "timestamp": NOON,
        "message": message(name, input_tokens=100, output_tokens=1),
    },
}


def loaded_tokens(books):
    books.project.load(books.path / "logs")
    return books.value("select sum(input_tokens) from calls")


def test_an_array_appended_to_json_lines(books):
    for kind, record in LOGS.items():
        books.write(f"logs/{kind}", [record(f"{kind}-1"), [record(f"{kind}-2")], record(f"{kind}-3")])
    assert loaded_tokens(books) == 200 * len(LOGS)
    assert books.rows(REJECTS) == [(kind, 2) for kind in sorted(LOGS)]


@pytest.mark.parametrize("kind", ["otel", "langfuse"])
def test_calls_of_other_logs(books, kind):
    strays = [LOGS[other](other) for other in ("responses", "otel", "langfuse", "litellm", "events") if other != kind]
    no_spend = {"otel": {"resourceMetrics": [{}]}, "langfuse": {"data": []}}[kind]
    books.write("logs/a", [LOGS[kind]("own"), no_spend, *strays])
    assert loaded_tokens(books) == 100
    assert books.rows(REJECTS) == [("a", line) for line in (3, 4, 5, 6)]


def test_a_first_line_cut_after_a_comma_opens_no_document(books):
    first, second, third = (json.dumps(LOGS["responses"](name)) for name in "abc")
    books.write("logs/a", f'{{"id": "cut",\n{first}\n{second}\n{{"id": "cu\n{third}\n')
    assert loaded_tokens(books) == 300
    assert books.rows(REJECTS) == [("a", 1), ("a", 4)]


def test_a_langfuse_type_with_a_stray_space(books):
    books.write("logs/a", [LOGS["langfuse"]("a"), LOGS["langfuse"]("b") | {"type": "generation "}])
    assert loaded_tokens(books) == 200
