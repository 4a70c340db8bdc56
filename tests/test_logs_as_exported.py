"""What gateways, Langfuse and streams really write, beyond their formats' examples."""

from books import event
from logs import NOON, envelope, export, gemini, generation, message, span, spend_log


def test_a_label_changed_after_a_prune_brings_nothing_back(books):
    labels = {"old": "old", "new": "new"}
    books.write("logs/spans.jsonl", [export("svc", span("t", "s", more=labels, input_tokens=100, output_tokens=1))])
    books.write("logs/gateway.jsonl", [spend_log("u1", "t", 20, metadata=labels)])
    books.write("logs/events.jsonl", [event(at="2026-12-01T00:00:00Z", input=3)])
    for label in labels:
        source = f'[[sources]]\npath = "logs"\nworkload_from = "metadata.{label}"\n'
        books.write("turnledger.toml", "[retention]\ndays = 60\n" + source)
        books.project.load()
        books.project.prune()
    assert books.value("select sum(input_tokens) from daily_spend") == 123


def test_langfuse_nesting_older_usage_and_an_uncached_key(books):
    def observation(name, parent, size):
        return generation(name, "p", {"input": size, "output": 5}, trace_id="t", parent_observation_id=parent)

    books.load(
        [
            observation("outer", "", 100),
            observation("same", "outer", 100),
            observation("other", "same", 200),
            generation("older", "p", {}) | {"usage": {"input": 300, "output": 5, "total": 305, "unit": "TOKENS"}},
            generation("empty", "p", {}) | {"usage": {"input": 0, "output": 0, "total": 0, "unit": "TOKENS"}},
            generation("split", "p", {"input": 400, "input_uncached_tokens": 400, "output": 5}),
        ]
    )
    calls = books.rows("select input_tokens, coalesce(cache_read_tokens, 0) from calls order by all")
    assert calls == [(100, 0), (200, 0), (300, 0), (400, 0)]


def test_a_streams_end_is_never_a_second_call(books):
    start = {"type": "message_start", "message": message("msg_1", input_tokens=2000, output_tokens=1)}
    end = {"type": "message_delta", "usage": {"input_tokens": 2000, "output_tokens": 90}}
    result = books.load([envelope(part, model="claude-sonnet-4-5") for part in (start, end)])
    assert result.totals.input_tokens == 2000
    assert "request_id" in books.value("select reason from rejects")


def test_a_session_named_after_its_user_is_hashed(books):
    books.load([export("svc", span("t", "s", more={"session.id": "user_4711"}, input_tokens=1))])
    assert books.value("select conversation_ref from calls").startswith("h_")


def test_a_vertex_batch_line_is_batch(books):
    body = gemini("g1", promptTokenCount=1000, candidatesTokenCount=10) | {"createTime": NOON}
    books.load([{"status": "", "processed_time": NOON, "request": {}, "response": body}])
    assert books.rows("select service_tier, input_tokens from calls") == [("batch", 1000)]
