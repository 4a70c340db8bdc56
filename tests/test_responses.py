"""Providers' own responses, bare and wrapped, and Bedrock's invocation logs."""

from decimal import Decimal

import pytest

from books import event
from logs import NOON, NOON_SECONDS, chat, envelope, gemini, message, of, response


def modalities(text, audio):
    return [{"modality": "TEXT", "tokenCount": text}, {"modality": "AUDIO", "tokenCount": audio}]


def iteration(kind, prompt, output):
    cache = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    return {"type": kind, "input_tokens": prompt, "output_tokens": output, **cache}


def invocation(call_id, workload, model, body=None, **counts):
    return {
        "schemaType": "ModelInvocationLog", "timestamp": NOON, "requestId": call_id, "modelId": model,
        "identity": {"arn": "arn:aws:iam::1:user/SECRET"}, "requestMetadata": {"app": workload}, "input": counts,
        "output": {"outputTokenCount": 200 if len(counts) > 1 else 0, "outputBodyJson": body},
    }  # fmt: skip


SONNET = "anthropic.claude-sonnet-4-5-20250929-v1:0"
CACHED = {"inputTokenCount": 40, "cacheReadInputTokenCount": 5000, "cacheWriteInputTokenCount": 1000}
CHAT = chat(
    "chatcmpl-a1", 10000, 700, service_tier="default",
    usage={"prompt_tokens_details": {"cached_tokens": 8000}, "completion_tokens_details": {"reasoning_tokens": 500}},
)  # fmt: skip
RESPONSE = response(
    "resp_b2", 10000, 700, reasoning=500, model="gpt-5.6-terra",
    details={"cached_tokens": 6000, "cache_write_tokens": 3000,
             "cache_write_tokens_details": {"ttl_30m_tokens": 3000, "ttl_12h_tokens": 0}},
)  # fmt: skip
COMPACTION = {key: response("resp_c", 900, 50)[key] for key in ("id", "created_at", "output", "usage")}
COMPACTION["object"] = "response.compaction"
MESSAGE = message(
    "msg_d4", input_tokens=50, cache_read_input_tokens=8000, cache_creation_input_tokens=3000, output_tokens=400,
    cache_creation={"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}, service_tier="standard",
)  # fmt: skip
PASSES = message(
    "msg_d5", "claude-opus-4-6", input_tokens=9000, output_tokens=300,
    iterations=[iteration("compaction", 155000, 2500), iteration("message", 9000, 300) | {"model": "claude-opus-4-6"}],
)  # fmt: skip
BATCH_RESULT = {
    "custom_id": "job-1",
    "result": {"type": "succeeded", "message": message("msg_b", input_tokens=1000, output_tokens=100)},
}
GEMINI = gemini(
    "e5", promptTokenCount=5000, cachedContentTokenCount=3000, toolUsePromptTokenCount=200, candidatesTokenCount=300,
    thoughtsTokenCount=600, totalTokenCount=6100, promptTokensDetails=modalities(4000, 1000),
    cacheTokensDetails=modalities(2600, 400),
)  # fmt: skip
CONVERSE = {
    "ResponseMetadata": {"RequestId": "f6"},
    "usage": {
        "inputTokens": 40, "cacheReadInputTokens": 5000, "cacheWriteInputTokens": 1000, "outputTokens": 200,
        "cacheDetails": [{"ttl": "1h", "inputTokens": 1000}], "totalTokens": 6240,
    },
}  # fmt: skip
SNAKE = {
    "response_id": "e6",
    "model_version": "models/gemini-2.5-flash",
    "usage_metadata": {"prompt_token_count": 10, "candidates_token_count": 150, "thoughts_token_count": 8000},
}
AUDIO = gemini(
    "e8", promptTokenCount=10000, cachedContentTokenCount=8000, promptTokensDetails=modalities(0, 10000),
    cacheTokensDetails=modalities(0, 8000),
) | {"modelVersion": "voice"}  # fmt: skip
GROUNDED = gemini("e9", promptTokenCount=10, toolUsePromptTokenCount=900, candidatesTokenCount=5) | {
    "candidates": [{"groundingMetadata": {"webSearchQueries": ["SECRET a", "SECRET b"]}}]
}
SEARCHES = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page")]
# The body, its uncached, read, short, long, output and reasoning tokens, and its cost where one was worked out.
CASES = {
    "chat": (CHAT, [(2000, 8000, 0, 0, 700, 500)], "0.0175"),
    "response": (RESPONSE, [(1000, 6000, 3000, 0, 700, 500)], "0.0191"),
    "ttl_hint": (
        response("resp_t", details={"cache_write_tokens": 60}, prompt_cache_options={"ttl": "12h"}),
        [(40, 0, 0, 60, 20, 0)],
        None,
    ),
    "message": (MESSAGE, [(50, 8000, 1000, 2000, 400, 0)], "0.0243"),
    "passes": (PASSES, [(9000, 0, 0, 0, 300, 0), (155000, 0, 0, 0, 2500, 0)], "0.89"),
    "batch_result": (BATCH_RESULT, [(1000, 0, 0, 0, 100, 0)], "0.00225"),
    "gemini": (GEMINI, [(2200, 3000, 0, 0, 900, 600)], "0.003448"),
    "thinking": (SNAKE, [(10, 0, 0, 0, 8150, 8000)], None),
    "thoughts_inside": (
        gemini("e7", promptTokenCount=10, candidatesTokenCount=90, thoughtsTokenCount=60, totalTokenCount=100),
        [(10, 0, 0, 0, 90, 60)],
        None,
    ),
    "cached_audio": (AUDIO, [(2000, 8000, 0, 0, 0, 0)], "0.0672"),
    "image": (
        gemini(
            "e0",
            promptTokenCount=10,
            candidatesTokenCount=1304,
            candidatesTokensDetails=[{"modality": "IMAGE", "tokenCount": 1290}],
        )
        | {"modelVersion": "gemini-2.5-flash-image"},
        [(10, 0, 0, 0, 1304, 0)],
        "0.038738",  # 10 at 0.30, 14 at 2.50 and 1,290 at 30.
    ),
    "grounded": (GROUNDED, [(10, 0, 0, 0, 5, 0)], "0.0350155"),
    "search": (response("resp_s", 0, 0, items=SEARCHES), [(0, 0, 0, 0, 0, 0)], "0.01"),
    "read_once": (
        chat("chatcmpl-r", 2006, 300, {"prompt_tokens_details": {"cached_tokens": 1920}}, model="gpt-4o"),
        [(86, 1920, 0, 0, 300, 0)],
        "0.005615",
    ),
    "priority": (chat("chatcmpl-p", 1000, 0, service_tier="priority"), [(1000, 0, 0, 0, 0, 0)], "0.005"),
}
REJECTED = [
    message("msg_no_time", input_tokens=1, output_tokens=1),
    envelope(CONVERSE),
    chat("chatcmpl-over", 100, 20, {"prompt_tokens_details": {"cached_tokens": 101}}),
    chat("chatcmpl-half", 100, 20, {"prompt_tokens": 1.5}),
    envelope(gemini("neg", promptTokenCount=10, toolUsePromptTokenCount=-1)),
]


@pytest.fixture(scope="module")
def ledger(module_books):
    books = module_books
    batch_body = chat("chatcmpl-c3", model="gpt-4o-2024-08-06", service_tier="default", metadata={"app": "batch"})
    batch_body["created"] = 1793534400  # 2026-11-01: the list has no batch rates for the summer.
    chain = [
        response(f"resp_{name}", prompt, previous_response_id=previous, metadata={"app": "chain"})
        for name, prompt, previous in [("a", 300, "resp_m"), ("z", 100, None), ("m", 200, "resp_z")]
    ]
    books.write("logs/rejected.jsonl", REJECTED)
    books.write("logs/bare.jsonl", [
        {"id": "batch_req_c3", "custom_id": "7", "response": {"status_code": 200, "body": batch_body}, "error": None},
        {"id": "batch_req_c4", "custom_id": "job-8", "response": None, "error": {"message": "SECRET"}},
        {"id": "chatcmpl-s", "object": "chat.completion.chunk", "created": NOON_SECONDS, "model": "m", "usage": None},
        event(workload="plain", input=7),
        *chain,
    ])  # fmt: skip
    books.write("logs/wrapped.jsonl", [
        event(workload="plain", input=8, response="SECRET"),
        *(envelope(body, workload=name, event_time="2026-11-01T12:00:00Z") for name, (body, _, _) in CASES.items()),
        envelope(CONVERSE, workload="converse", model=f"global.{SONNET}"),
        envelope(COMPACTION, workload="compact", model="gpt-5.4"),
        envelope(chat("chatcmpl-e"), workload="estimate", input_tokens_estimated=95, service_tier="priority"),
        envelope(chat("chatcmpl-d", service_tier="default"), workload="served", service_tier="priority"),
        envelope(chat("chatcmpl-u", service_tier="scale"), workload="unknown_tier"),
        envelope({"input_tokens": 98}, workload="preflight", model="gpt-5.4", request_id="mine-1"),
        envelope(chat("chatcmpl-f"), workload="preflight", request_id="mine-1"),
        envelope(gemini("Zx9", promptTokenCount=30, candidatesTokenCount=3)),
        event(workload="joined", request_id="Zx9", conversation="c", turn=4, estimate=28),
        event(workload="joined_body", request_id="msg_bdrk_1", input=6040, output=1),
    ])  # fmt: skip
    body = {"id": "msg_bdrk_1", "usage": {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}}
    books.write("logs/bedrock.jsonl", [
        invocation("g7", "logged", f"us.{SONNET}", **CACHED),
        invocation("g8", None, f"us.{SONNET}", [{"type": "message_start", "message": body}], **CACHED),
        invocation("g9", "global", f"global.{SONNET}", inputTokenCount=1_000_000),
        invocation("g0", "us", f"arn:aws:bedrock:us-east-1:1:inference-profile/us.{SONNET}", inputTokenCount=1_000_000),
    ])  # fmt: skip
    books.write("rates.csv", "model,input,output,audio_input,audio_cache_read\nvoice,1,1,32,0.40\n")
    books.write("turnledger.toml", '[[sources]]\npath = "logs"\nworkload_from = "metadata.app"\n')
    books.project.load()
    return books


@pytest.mark.parametrize("name", CASES)
def test_classes_and_cost(ledger, name):
    _, classes, cost = CASES[name]
    assert of(ledger, name) == classes
    if cost:
        assert of(ledger, name, "sum(cost)") == [(Decimal(cost),)]


def test_the_fixtures_are_what_the_official_sdks_accept():
    from anthropic.types import Message
    from anthropic.types.beta import BetaMessage
    from anthropic.types.messages import MessageBatchIndividualResponse
    from botocore.session import get_session
    from botocore.validate import ParamValidator
    from google.genai.types import GenerateContentResponse
    from openai.types.chat import ChatCompletion
    from openai.types.responses import CompactedResponse, Response

    typed = [(ChatCompletion, CHAT), (Response, RESPONSE), (CompactedResponse, COMPACTION), (Message, MESSAGE)]
    typed += [(BetaMessage, PASSES), (MessageBatchIndividualResponse, BATCH_RESULT)]
    typed += [(GenerateContentResponse, body) for body in (GEMINI, SNAKE, AUDIO, GROUNDED)]
    for sdk_type, body in typed:
        sdk_type.model_validate(body)
    usage_shape = get_session().get_service_model("bedrock-runtime").shape_for("TokenUsage")
    assert ParamValidator().validate(CONVERSE["usage"], usage_shape).generate_report() == ""


def test_audio_is_a_class_of_its_own(ledger):
    assert of(ledger, "gemini", "audio_input_tokens, cached_audio_tokens") == [(1000, 400)]


def test_batch_comes_from_the_wrapper(ledger):
    assert of(ledger, "batch", "service_tier, cost") == [("batch", Decimal("0.000225"))]


def test_the_served_tier_is_priced_and_an_unknown_one_is_not(ledger):
    assert of(ledger, "served", "service_tier") == [("standard",)]
    assert of(ledger, "unknown_tier", "cost, unpriced_tokens") == [(None, 120)]


def test_compactions_are_calls_of_their_own(ledger):
    assert of(ledger, "compact", "call_kind, input_tokens") == [("compaction", 900)]
    assert of(ledger, "passes", "call_kind, input_tokens") == [("compaction", 155000), ("turn", 9000)]


def test_bedrock(ledger):
    assert of(ledger, "converse") == [(40, 5000, 0, 1000, 200, 0)]
    assert of(ledger, "logged") == [(40, 5000, 1000, 0, 200, 0)]
    assert of(ledger, "global", "cost") + of(ledger, "us", "cost") == [(Decimal(3),), (Decimal("3.3"),)]


def test_an_assumed_lifetime_is_reported(ledger):
    assert ledger.rows("select workload, gap, calls from log_gaps") == [("logged", "cache_lifetime", 1)]


def test_an_estimate_travels_beside_a_response_or_ahead_of_it(ledger):
    assert of(ledger, "estimate", "input_tokens_estimated, input_tokens") == [(95, 100)]
    assert of(ledger, "preflight", "input_tokens_estimated, input_tokens") == [(98, 100)]


def test_a_providers_id_joins_an_event_without_a_prefix(ledger):
    assert of(ledger, "joined", "turn_number, input_tokens_estimated, input_tokens, copies") == [(4, 28, 30, 2)]
    assert of(ledger, "joined_body", "cache_write_long_tokens, copies") == [(1000, 2)]


def test_plain_events_and_responses_share_a_file_whichever_comes_first(ledger):
    assert of(ledger, "plain", "input_tokens, log_format, copies") == [(7, "events", 1), (8, "events", 1)]
    assert ledger.value("select max(copies) from calls where workload not similar to 'joined.*|preflight'") == 1


def test_a_chain_of_responses_is_a_conversation_in_its_own_order(ledger):
    turns = of(ledger, "chain", "conversation_ref, turn_number, input_tokens")
    assert turns == [("resp_z", 1, 100), ("resp_z", 2, 200), ("resp_z", 3, 300)]


def test_what_cannot_be_counted_is_rejected_with_the_fix(ledger):
    rejects = ledger.rows("select file, line, field, reason from rejects order by all")
    fields = ["event_time", "model", *["input_tokens_actual"] * 3]
    assert [reject[:3] for reject in rejects] == [("rejected.jsonl", *place) for place in enumerate(fields, start=1)]
    assert ["envelope" in reject[3] for reject in rejects] == [True, True, False, False, False]


def test_no_content_is_stored(ledger):
    assert b"SECRET" not in ledger.project.ledger_path.read_bytes()


def test_a_mixed_file_that_grows_counts_each_line_once(books):
    lines = [event(input=1), envelope(chat("", 10)), event(input=100), envelope(chat("", 1000))]
    books.load(lines[:2])
    assert books.load(lines).records == 2
    assert books.rows("select count(*), sum(input_tokens) from calls") == [(4, 1111)]
