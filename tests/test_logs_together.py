"""Logs that overlap, change their labels or outlive a prune: every call still counts once, at its own model."""

from decimal import Decimal

import pytest

from books import event
from logs import NOON, chat, envelope, export, generation, of, response, rollout, span, spend_log, token_count
from turnledger.errors import TurnledgerError

MAPPING = """
[[sources]]
path = "tables"
[sources.columns]
event_time = "at"
model = "engine"
workload = "{workload}"
input_tokens_actual = "{input}"
output_tokens_actual = "{output}"
"""


def with_id(response_id):
    return {"gen_ai.response.id": response_id}


def test_a_label_changed_as_files_are_rewritten_doubles_nothing(books):
    def load(label, column, numbers):
        sources = f'[[sources]]\npath = "logs"\nworkload_from = "{label}"\n'
        books.write("turnledger.toml", sources + MAPPING.format(workload=column, input="in", output="out"))
        labels = {"old": "old", "new": "new"}
        spans = [span(f"t{n}", "s", more=labels, input_tokens=100 + n, output_tokens=1) for n in numbers]
        books.write("logs/spans.jsonl", [export("svc", *spans)])
        observations = [generation(f"o{n}", "p", {"input": 200 + n, "output": 1}, metadata=labels) for n in numbers]
        books.write("logs/langfuse.jsonl", observations)
        books.write("logs/gateway.jsonl", [spend_log(f"u{n}", "t", 300 + n, metadata=labels) for n in numbers])
        rows = "".join(f"{NOON},m1,old,new,{400 + n},{n}\n" for n in numbers)
        books.write("tables/usage.csv", "at,engine,old,new,in,out\n" + rows)
        books.project.load()

    load("metadata.old", "old", [1, 2])
    load("metadata.new", "new", [3, 2])
    assert of(books, "old", "input_tokens") == [(101,), (201,), (301,), (401,)]
    assert of(books, "new", "input_tokens") == [(size,) for size in (102, 103, 202, 203, 302, 303, 402, 403)]


def test_a_count_remapped_as_the_file_is_rewritten_doubles_nothing(books):
    for column, rows in (("short", ["10,100,1", "20,200,2"]), ("whole", ["30,300,3", "20,200,2", "20,200,2"])):
        books.write("turnledger.toml", MAPPING.format(workload="app", input=column, output="out"))
        books.write("tables/a.csv", "at,engine,app,short,whole,out\n" + "".join(f"{NOON},m1,a,{r}\n" for r in rows))
        books.project.load()
    assert of(books, "a", "input_tokens") == [(10,), (200,), (200,), (300,)]


def test_a_span_or_gateway_row_in_two_sources_is_one_call(books):
    books.write("turnledger.toml", '[[sources]]\npath = "a"\n[[sources]]\npath = "b"\nworkload = "other"\n')
    for folder in "ab":
        books.write(f"{folder}/spans.jsonl", [export("svc", span("t", "s", input_tokens=100, output_tokens=1))])
        books.write(f"{folder}/gateway.jsonl", [spend_log("u1", "team", 300)])
    books.project.load()
    assert books.rows("select input_tokens from calls order by all") == [(100,), (300,)]


def test_a_mistyped_count_in_a_json_mapping_is_refused(books):
    books.write("tables/a.jsonl", [{"at": NOON, "engine": "m1", "app": "a", "usage": {"in": 100, "out": 5}}])
    books.write("tables/b.jsonl", [{"at": NOON, "engine": "m1", "app": "b", "usage": {"in": 200, "output": 5}}])
    books.write("turnledger.toml", MAPPING.format(workload="app", input="usage.in", output="usage.out"))
    assert "usage.out" in books.project.load().unreadable_files["b.jsonl"]
    assert books.rows("select input_tokens, output_tokens from calls") == [(100, 5)]


def test_the_log_that_knows_the_model_names_it(books):
    regional = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    events = [
        event(workload="unnamed", model="gpt-5.4", request_id="chatcmpl-1", input=1000, output=0),
        event(workload="regional", model=regional, request_id="msg_bdrk_3", input=100_000, output=0),
    ]
    spans = [
        span("t1", "s", model="", more=with_id("chatcmpl-1"), input_tokens=1000),
        span("t2", "s", model="prod-deployment", more=with_id("chatcmpl-2"), input_tokens=2000),
        span("t3", "s", model="claude-sonnet-4-5-20250929", more=with_id("msg_bdrk_3"), input_tokens=100_000),
    ]
    books.write("logs/spans.jsonl", [export("svc", *spans)])
    books.write("logs/responses.jsonl", [envelope(chat("chatcmpl-2", 2000, 0), workload="deployed")])
    books.write("logs/events.jsonl", events)
    books.project.load(books.path / "logs")
    # 2.50 per million for gpt-5.4, and 3.30 for Sonnet in a Bedrock region.
    assert books.rows("select workload, cost from calls order by all") == [
        ("deployed", Decimal("0.005")),
        ("regional", Decimal("0.33")),
        ("unnamed", Decimal("0.0025")),
    ]


def test_a_call_is_not_lost_to_an_empty_span_or_an_embedding_under_it(books):
    call, embedding = {"input_tokens": 1000, "output_tokens": 10}, {"model": "text-embedding-3", "input_tokens": 7}
    summed = span("t3", "a", input_tokens=1007, output_tokens=10)
    books.load(
        [
            export("empty", span("t1", "a", **call), span("t1", "b", "a", input_tokens=0, output_tokens=0)),
            export("search", span("t2", "a", **call), span("t2", "b", "a", **embedding)),
            export("agent", summed, span("t3", "b", "a", **call), span("t3", "c", "a", **embedding)),
        ]
    )
    totals = books.rows("select workload, sum(input_tokens) from calls group by all order by all")
    assert totals == [("agent", 1007), ("empty", 1000), ("search", 1007)]


def test_a_count_logged_before_the_conversation_is_known_joins_its_call(books):
    count = envelope({"object": "response.input_tokens", "input_tokens": 990}, request_id="r1", model="gpt-5.4")
    books.load([count, envelope(response("resp_1", 1000), request_id="r1", workload="a", conversation_ref="c1")])
    assert books.rows("select workload, input_tokens_estimated, input_tokens from calls") == [("a", 990, 1000)]


@pytest.mark.parametrize(
    ("first", "parent_of_later"),
    [(["p1"], "p1"), (["p1", "f2"], "f2"), (["f2"], "p1")],
    ids=["parent", "fork of a fork", "sibling"],
)
def test_a_fork_made_after_a_prune_adds_only_its_own_calls(books, first, parent_of_later):
    past = [token_count(1000, 1000), token_count(3000, 2000)]
    for thread in first:
        origin = {"forked_from_id": "p1"} if thread == "f2" else {}
        books.load(rollout(thread, *past, **origin), name=f"logs/{thread}.jsonl")
    for thread in reversed(first):
        books.project.prune(conversation=thread)
    later = rollout("f3", *past, token_count(7000, 4000), minute=30, forked_from_id=parent_of_later)
    books.load(later, name="logs/f3.jsonl")
    books.load(rollout("unrelated4", token_count(1000, 1000), minute=40), name="logs/unrelated.jsonl")
    assert books.value("select sum(input_tokens) from daily_spend") == 3000 + 4000 + 1000


@pytest.mark.parametrize("name", ["input.value", "gen_ai.system_instructions", "headers.authorization", "access_token"])
def test_content_and_credentials_cannot_be_the_workload(books, name):
    with pytest.raises(TurnledgerError, match="never stored"):
        books.load([event(input=1)], settings=f'[[sources]]\npath = "logs"\nworkload_from = "metadata.{name}"\n')


@pytest.mark.parametrize("is_loaded_between", [False, True])
@pytest.mark.parametrize("next_name", ["usage.csv", "other.csv"])
def test_a_mapping_changed_after_a_file_is_rotated_doubles_nothing(books, next_name, is_loaded_between):
    header = "at,engine,old,new,in,out\n"
    books.write("turnledger.toml", MAPPING.format(workload="old", input="in", output="out"))
    path = books.write("tables/usage.csv", f"{header}{NOON},m1,a,b,100,1\n")
    books.project.load()
    path.rename(path.with_name("usage.1.csv"))
    books.write(f"tables/{next_name}", f"{header}{NOON},m1,a,b,200,2\n")
    if is_loaded_between:
        books.project.load()
    books.write("turnledger.toml", MAPPING.format(workload="new", input="in", output="out"))
    books.project.load()
    assert books.rows("select workload, input_tokens from calls order by all") == [("b", 100), ("b", 200)]


def test_an_id_on_the_wrapping_span_joins_equal_calls_to_their_responses(books):
    counts = {"model": "gpt-5.4", "input_tokens": 100, "output_tokens": 20}
    spans = [span(trace, "a", more=with_id(f"chatcmpl-{trace}"), **counts) for trace in ("t1", "t2")]
    spans += [span(trace, "b", "a", **counts) for trace in ("t1", "t2")]
    for name in ("spans", "copy"):
        books.write(f"logs/{name}.jsonl", [export("svc", *spans)])
    books.write("logs/responses.jsonl", [chat("chatcmpl-t1"), chat("chatcmpl-t2")])
    books.project.load(books.path / "logs")
    assert books.rows("select request_id from calls order by all") == [("chatcmpl-t1",), ("chatcmpl-t2",)]


def test_a_changed_label_leaves_an_unloaded_log_out(books):
    books.write("logs/events.jsonl", [event(input=1)])
    path = books.write("logs/spans.jsonl", [export("svc", span("t", "s", more={"app": "a"}, input_tokens=100))])
    books.write("turnledger.toml", '[[sources]]\npath = "logs"\n')
    books.project.load()
    books.project.unload(path)
    books.write("turnledger.toml", '[[sources]]\npath = "logs"\nworkload_from = "metadata.app"\n')
    assert books.project.load().totals.input_tokens == 1
