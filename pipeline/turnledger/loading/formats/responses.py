"""Providers' own responses, bare, in a batch's wrapper or in an envelope; and Bedrock's log of them."""

from typing import Any

from turnledger.loading.formats.base import Format, JsonReader, text
from turnledger.loading.formats.events import EVENT_FIELDS, FACTS
from turnledger.loading.formats.usage import ANTHROPIC_USAGE, BEDROCK_USAGE, INTERACTION_USAGE, OPENAI_USAGE

_BODY = {
    **text("id", "object", "type", "model", "created", "created_at", "status", "service_tier", "completion_window"),
    **text("previous_response_id", "input_tokens", "inputTokens", "totalTokens", "total_tokens", "metadata"),
    **text("conversation", "responseId", "modelVersion", "createTime", "usageMetadata"),
    **text("response_id", "model_version", "create_time", "usage_metadata"),
    "usage": {
        **ANTHROPIC_USAGE,
        **OPENAI_USAGE,
        **BEDROCK_USAGE,
        **INTERACTION_USAGE,
        "output_tokens_details": text("thinking_tokens", "reasoning_tokens"),
    },
    "prompt_cache_options": text("ttl"),
    "tool_usage": {"web_search": text("num_requests")},
    "output": [text("type") | {"action": text("type")}],
    "candidates": [
        {
            "groundingMetadata": {"webSearchQueries": ["varchar"]},
            "grounding_metadata": {"web_search_queries": ["varchar"]},
        }
    ],
    "ResponseMetadata": text("RequestId") | {"HTTPHeaders": text("date")},
    "serviceTier": text("type"),
    "metrics": text("latencyMs"),
    # These show that the record is no bare response, and must be parsed again as an envelope or a wrapper.
    **text("response", "event_time", "workload", "conversation_ref", "custom_id", "status_code"),
    **text("input_tokens_actual", "output_tokens_actual", "input_tokens_estimated"),
}
_STRUCTURES = {
    "envelope": text(*EVENT_FIELDS, "response", "custom_id", "type", "processed_time"),
    "wrapper": text("custom_id", "type", "body", "message", "metadata")
    | {"response": text("body"), "result": text("message")},
}
_INVOCATION = text("schemaType", "timestamp", "requestId", "modelId", "accountId", "requestMetadata", "errorCode") | {
    "input": text("inputTokenCount", "cacheReadInputTokenCount", "cacheWriteInputTokenCount"),
    "output": text("outputTokenCount", "outputBodyJson"),
}
_LOGGED_BODY = text("id", "model") | {"usage": ANTHROPIC_USAGE | BEDROCK_USAGE, "serviceTier": text("type")}
_INPUT_NAMES = {"prompt_tokens", "input_tokens", "inputTokens", "total_input_tokens"}


def _is_response(record: Any, depth: int = 0) -> bool:
    if not isinstance(record, dict) or depth > 3:
        return False
    if isinstance(record.get("usage"), dict) and record["usage"].keys() & _INPUT_NAMES:
        return "input_tokens_actual" not in record
    if "usageMetadata" in record or "usage_metadata" in record:
        return True
    if "custom_id" in record and ("result" in record or "response" in record):
        return True
    if str(record.get("object")).startswith(("chat.completion", "response")) or record.get("type") == "message_start":
        return True
    return _is_response(record.get("response"), depth + 1)


FORMATS = [
    Format(
        "responses",
        FACTS,
        JsonReader(
            "responses", _BODY, _is_response, structures=_STRUCTURES, entries="response_entries", companion="events"
        ),
        macros=("log_macros", "holds_response", "anthropic_usage", "openai_usage", "gemini_usage", "bedrock_usage"),
        rank=8,
        drops="all content",
    ),
    Format(
        "bedrock-logs",
        FACTS,
        JsonReader(
            "bedrock_logs",
            _INVOCATION,
            lambda record: record.get("schemaType") == "ModelInvocationLog",
            structures={"body": _LOGGED_BODY},
            entries="json_entries",
        ),
        macros=("log_macros", "anthropic_usage", "bedrock_usage"),
        drops="request and response bodies, the caller's identity",
    ),
]
