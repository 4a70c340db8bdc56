"""OpenTelemetry, LiteLLM, Langfuse and Codex, alone and together."""

import csv
import io
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from books import event
from logs import (
    NOON,
    NOON_SECONDS,
    codex_usage,
    export,
    generation,
    of,
    rollout,
    span,
    spend_log,
    token_count,
    usage_record,
)  # fmt: skip

SETTINGS = """
timezone = "Asia/Tokyo"
[[sources]]
path = "logs/langfuse"
workload_from = "project"
[[sources]]
path = "logs/exclusive.jsonl"
input_includes_cache = false
[[sources]]
path = "logs/tagged.jsonl"
workload_from = "tag:app:"
[[sources]]
path = "logs"
"""
LITELLM_USAGE = {
    "cache_read_input_tokens": 8000,
    "cache_creation_input_tokens": 3000,
    "prompt_tokens_details": {
        "cached_tokens": 8000,
        "cache_write_tokens": 3000,
        "cache_creation_token_details": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000},
    },
}
DISJOINT = {"input": 2000, "input_cached_tokens": 8000, "output": 200, "output_reasoning_tokens": 500, "total": 10700}
ONE = codex_usage(10000, 700, cached=8000, reasoning=500)
PARENT = [token_count(1000, 1000), token_count(3000, 2000)]


def as_csv(record):
    text = io.StringIO()
    cells = [json.dumps(value) if isinstance(value, dict | list) else value for value in record.values()]
    csv.writer(text).writerows([record, cells])
    return text.getvalue()


def write_spans(books):
    books.write("logs/otel.jsonl", [
        export("example", span("a1", "b1", second=600, input_tokens=11050, cache_read__input_tokens=8000,
                               cache_write__input_tokens=3000, output_tokens=400)),
        export("inclusive", span("a2", "b1", input_tokens=130213, cache_read_input_tokens=128955,
                                 cache_creation__input_tokens=1253, output_tokens=1)),
        export("detected", span("a3", "b1", prompt_tokens=5, cached_tokens=900, completion_tokens=1)),
        export("nested", span("a4", "c1", "tool", 1, input_tokens=100, output_tokens=1),
               span("a4", "c2", "tool", 2, input_tokens=200, output_tokens=2)),
        export("nested", span("a4", "tool", "agent")),
        export("svc", span("a5", "b1", input_tokens=777, output_tokens=7, cache_read__input_tokens=700,
                           more={"gen_ai.response.id": "chatcmpl-three"})),
        export("sized", span("a6", "b1", input_tokens=555, output_tokens=5)),
    ])  # fmt: skip
    agent = span("a4", "agent", input_tokens=300, output_tokens=3, more={"gen_ai.conversation.id": "conv-4"})
    tempo = {"batches": [{"instrumentationLibrarySpans": [{"spans": [agent]}]}]}
    books.write("logs/tempo.json", json.dumps(tempo, indent=1))
    books.write(
        "logs/exclusive.jsonl", [export("told", span("a7", "b1", input_tokens=900, cached_tokens=5, output_tokens=1))]
    )


def write_gateways(books):
    sonnet = {"model": "anthropic/claude-sonnet-4-5", "custom_llm_provider": "anthropic"}
    payload = spend_log(None, None, id="chatcmpl-p", startTime=NOON_SECONDS + 0.5, cache_hit=None, response_cost=0.5)
    answer = {"choices": [{"message": {"content": "SECRET"}}], "usage": LITELLM_USAGE}
    books.write("logs/litellm.jsonl", [
        spend_log("msg_h8", "gateway", 11050, 400, LITELLM_USAGE, spend=0.0243, **sonnet),
        spend_log("msg_h8_cache_hit17", "hit", 11050, 400, LITELLM_USAGE, cache_hit="True", **sonnet),
        payload | {"metadata": {"team_alias": "payload"}},
        spend_log("msg_r", "answered", 11050, 400, metadata={}, response=answer),
        spend_log("chatcmpl-11111111-2222-3333-4444-555555555555", "sized", 555, 5),
    ])  # fmt: skip
    books.write(
        "logs/litellm.csv", as_csv(spend_log("msg_csv", "dump", 11050, 400, LITELLM_USAGE, startTime=NOON[:-1]))
    )
    books.write(
        "logs/answers.csv", as_csv(spend_log("msg_rc", "answered_dump", 11050, 400, metadata={}, response=answer))
    )
    books.write("logs/tagged.jsonl", [
        spend_log("t1", "", 1, request_tags=["env:prod", "app:tagged"]),
        spend_log("t2", "", 2, request_tags=["app:arn:aws:iam::1:user/SECRET"]),
    ])  # fmt: skip
    books.write(
        "logs/langfuse/new.jsonl", [generation("o2", "updated", {"input": 5, "output": 9}, updated_at="2026-08-13")]
    )
    books.write("logs/langfuse/old.jsonl", [
        generation("obs-9", "fuse", DISJOINT),
        generation("o2", "updated", {"input": 50, "output": 90}, updated_at="2026-08-12"),
        generation("o3", "sent_inclusive", {"input": 1000, "input_cached_tokens": 900, "output": 10, "total": 1010}),
        generation("o4", "odd_key", {"input": 3, "output": 1, "video": 8}),
        generation("o5", "lf", {"input": 77, "input_cache_read": 700, "output": 7}, total_cost=0.25),
        generation("o6", "sized", {"input": 555, "output": 5}),
        generation("o7", "legacy", {"input": 6, "output": 1}, trace_id="tr7"),
        generation("o8", "fuse", {"input": 1}, type="SPAN"),
    ])  # fmt: skip
    trace = {"id": "tr7", "timestamp": NOON, "session_id": "sess-7", "project_id": "legacy", "tags": []}
    books.write("logs/langfuse/traces.jsonl", [trace])
    books.write(
        "logs/langfuse/export.csv", as_csv(generation("o9", "fuse_csv", DISJOINT | {"output": 201, "total": 10701}))
    )
    row = generation("o10", "fuse_parquet", None)
    usage = pa.array([[("input", 4), ("output", 2)]], pa.map_(pa.string(), pa.int64()))
    pq.write_table(
        pa.table({key: [value] for key, value in row.items()} | {"usage_details": usage}),
        books.path / "logs/langfuse/e.parquet",
    )
    seen = [
        {"id": "o11", "type": "GENERATION", "startTime": NOON, "model": "m1", "usageDetails": {"input": 9, "output": 3}}
    ]
    api_row = seen[0] | {"id": "o12", "sessionId": "s-2", "projectId": "api"}
    books.write("logs/langfuse/api.jsonl", [api_row])
    download = {
        "trace": {"id": "t", "projectId": "download", "sessionId": "s-1", "observations": seen},
        "observations": seen,
    }
    books.write("logs/langfuse/trace.json", json.dumps(download, indent=2))


def write_rollouts(books):
    compacted = ("compacted", {"message": "SECRET", "compaction_response_id": "resp_k3"})
    for thread, lines, meta in [
        ("both", [usage_record("both", "resp_k1", ONE), token_count(ONE, ONE)], {"minute": 30}),
        ("event_first", [token_count(70, 70), usage_record("event_first", "resp_k2", codex_usage(70))], {}),
        ("reemitted", [token_count(1100, 1100)] * 3 + [token_count(3300, 2200)], {}),
        ("stale", [token_count(total) for total in (1000, 2000, 1900, 2500)], {}),
        ("reset", [token_count(total) for total in (1000, 5000, 1000, 1500)], {}),
        ("reasoning", [token_count(codex_usage(1, 63820, reasoning=24882))], {}),
        ("parent", PARENT, {}),
        ("fork", [*PARENT, token_count(3400, 400)], {"forked_from_id": "parent", "minute": 5}),
        (
            "a_refork",
            [*PARENT, token_count(3400, 400), token_count(3450, 50)],
            {"forked_from_id": "fork", "minute": 5},
        ),
        ("unrelated", PARENT[:1], {}),
        ("paid", [usage_record("paid", "resp_k3", codex_usage(900, 9)), compacted], {}),
        ("unpaid", [token_count(2000, 2000), ("compacted", {}), token_count(2000, 30), token_count(2100, 100)], {}),
    ]:
        books.write(f"logs/codex/{thread}.jsonl", rollout(thread, *lines, **meta))


@pytest.fixture(scope="module")
def ledger(module_books):
    books = module_books
    write_spans(books)
    write_gateways(books)
    write_rollouts(books)
    books.write(
        "logs/app.jsonl", [event(workload="three", request_id="chatcmpl-three", conversation="c", turn=3, estimate=770)]
    )
    books.write("rates.csv", "model,input,cache_read,cache_write,output\nm1,1,1,1,1\n")
    books.write("turnledger.toml", SETTINGS)
    loaded = books.project.load()
    assert (loaded.first_rejects, loaded.unknown_files) == ([], [])
    return books


@pytest.mark.parametrize(("workload", "classes"), [
    ("example", (50, 8000, 3000, 0, 400, 0)),
    ("inclusive", (5, 128955, 1253, 0, 1, 0)),
    ("detected", (5, 900, 0, 0, 1, 0)),
    ("told", (900, 5, 0, 0, 1, 0)),
    ("gateway", (50, 8000, 1000, 2000, 400, 0)),
    ("dump", (50, 8000, 1000, 2000, 400, 0)),
    ("payload", (100, 0, 0, 0, 20, 0)),
    ("answered", (50, 8000, 1000, 2000, 400, 0)),
    ("answered_dump", (50, 8000, 1000, 2000, 400, 0)),
    ("tagged", (1, 0, 0, 0, 20, 0)),
    ("fuse", (2000, 8000, 0, 0, 700, 500)),
    ("fuse_csv", (2000, 8000, 0, 0, 701, 500)),
    ("fuse_parquet", (4, 0, 0, 0, 2, 0)),
    ("download", (9, 0, 0, 0, 3, 0)),
    ("api", (9, 0, 0, 0, 3, 0)),
    ("updated", (5, 0, 0, 0, 9, 0)),
    ("sent_inclusive", (100, 900, 0, 0, 10, 0)),
    ("sized", (555, 0, 0, 0, 5, 0)),
])  # fmt: skip
def test_classes(ledger, workload, classes):
    assert of(ledger, workload) == [classes]


def test_only_innermost_spans_count_wherever_their_parents_are(ledger):
    assert of(ledger, "nested", "conversation_ref, turn_number, input_tokens") == [
        ("conv-4", 1, 100),
        ("conv-4", 2, 200),
    ]
    assert of(ledger, "unassigned") == []


def test_a_call_in_three_logs_has_the_fields_of_all(ledger):
    columns = "copies, turn_number, input_tokens_estimated, input_tokens, cache_read_tokens"
    assert of(ledger, "three", columns) == [(3, 3, 770, 777, 700)]
    assert of(ledger, "sized", "copies, is_matched_by_size") == [(3, True)]


def test_a_gateways_cache_hit_costs_nothing(ledger):
    assert of(ledger, "hit", "input_tokens, cost") == [(0, 0)]


def test_a_gateways_time_is_utc_whatever_the_projects_zone(ledger):
    assert of(ledger, "dump", "epoch(event_time)") == of(ledger, "fuse", "epoch(event_time)") == [(NOON_SECONDS,)]


def test_sessions_come_from_the_trace(ledger):
    assert of(ledger, "legacy", "conversation_ref") + of(ledger, "download", "conversation_ref") == [
        ("sess-7",),
        ("s-1",),
    ]


def test_a_stated_cost_is_compared_and_not_used(ledger):
    assert ledger.rows("select workload, claimed_cost, cost, difference from cost_claims order by all") == [
        ("gateway", Decimal("0.0243"), Decimal("0.0243"), 0),
        ("payload", Decimal("0.5"), Decimal("0.00012"), Decimal("0.49988")),
        ("three", Decimal("0.25"), Decimal("0.000784"), Decimal("0.249216")),
    ]


def test_gaps_come_with_the_spend_they_touch(ledger):
    assert ledger.rows("select workload, gap, cost * 1000000 from log_gaps order by all") == [
        ("codex", "compaction_cost", 2100),
        ("detected", "input_convention", 906),
        ("example", "cache_lifetime", 11450),
        ("inclusive", "cache_lifetime", 130214),
        ("odd_key", "unknown_usage", 4),
        ("sent_inclusive", "input_convention", 1010),
    ]


def test_the_review_shows_gaps_and_claims_and_nothing_private_is_written(ledger):
    page = ledger.project.review().read_text(encoding="utf-8")
    assert "The cost of a compaction" in page
    assert "Costs that the logs state" in page
    assert "SECRET" not in page
    assert b"SECRET" not in ledger.project.ledger_path.read_bytes()


@pytest.mark.parametrize(("thread", "prompts"), [
    ("both", [10000]), ("event_first", [70]), ("reemitted", [1100, 2200]), ("stale", [1000, 1000, 500]),
    ("reset", [1000, 4000, 1000, 500]), ("parent", [1000, 2000]), ("fork", [400]), ("a_refork", [50]),
    ("unrelated", [1000]), ("unpaid", [2000, 100]),
])  # fmt: skip
def test_codex_counts_each_call_once(ledger, thread, prompts):
    sql = f"select list(input_tokens order by turn_number) from calls where conversation_ref = '{thread}'"
    assert ledger.value(sql) == prompts


def test_codex_classes_and_compaction(ledger):
    calls = {call["conversation_ref"]: call for call in ledger.dicts("select * from calls where workload = 'codex'")}
    names = ("uncached_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens")
    assert [calls["both"][name] for name in names] == [2000, 8000, 700, 500]
    assert (calls["reasoning"]["output_tokens"], calls["paid"]["call_kind"]) == (63820, "compaction")


def test_a_rollout_that_grows_keeps_its_model_and_counter(books):
    lines = rollout("t", token_count(1000), token_count(1000), token_count(2500), model="early")
    books.load(lines[:3])
    books.load(lines)
    assert books.rows("select model, input_tokens from calls order by turn_number") == [
        ("early", 1000),
        ("early", 1500),
    ]


def test_a_log_with_no_usage_adds_nothing(books):
    content = ("response_item", {"type": "message", "content": "SECRET" * 100_000})
    loaded = books.load(rollout("t", *[content] * 20, ("event_msg", {"type": "token_count", "info": None})))
    assert (loaded.read_files, loaded.records, loaded.rejected) == (1, 0, 0)


def test_spans_follow_loading_unloading_and_pruning(books):
    named = {"gen_ai.conversation.id": "conv-erase-me"}
    outer = [export("s", span("trace77", "agent", input_tokens=300, more=named))]
    inner = [export("s", span("trace77", "tool", "agent"), span("trace77", "c", "tool", input_tokens=100))]
    total = "select sum(input_tokens) from daily_spend"
    books.load(outer, name="outer.jsonl")
    books.load(inner, name="inner.jsonl")
    assert books.value(total) == 100
    books.project.unload(books.path / "inner.jsonl")
    assert (books.value(total), books.value("select count(*) from span_links")) == (300, 1)
    books.project.load(books.path / "inner.jsonl")
    books.project.prune(conversation="conv-erase-me")
    books.load(outer + inner, name="again.jsonl")
    assert books.value(total) == 100
    stored = books.project.ledger_path.read_bytes()
    assert (b"conv-erase-me" in stored, b"trace77" in stored) == (False, False)


def test_inspect_describes_files_without_loading_them(books):
    books.write("logs/a.jsonl", [spend_log("msg_1", "team", spend=1, session_id="s1"), spend_log("msg_2", "team", -1)])
    books.write("logs/b.txt", "SECRET")
    shown = books.cli("inspect", "logs", "--format", "json")
    first, second = json.loads(shown.stdout)
    assert (first["format"], first["records"], first["rejects"]) == ("litellm", 1, 1)
    assert first["supports"] == "spend, history, claimed cost"
    assert "input_tokens" in first["kept"]
    assert first["dropped"].startswith("api_key, messages, user;")
    assert (second["format"], second["problem"]) == (None, "is in no known format")
    assert "SECRET" not in shown.stdout + shown.stderr
    assert [path.name for path in books.path.iterdir()] == ["logs"]
