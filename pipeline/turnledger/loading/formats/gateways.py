"""LiteLLM and Langfuse. Each comes as JSON or as a table, so their nested parts are first read as text."""

from collections.abc import Iterable
from typing import Any

from turnledger.loading.formats.base import Columns, Format, JsonReader, TableReader, squashed, text
from turnledger.loading.formats.events import FACTS
from turnledger.loading.formats.usage import OPENAI_USAGE

_SPEND_LOG = text(
    "request_id", "id", "startTime", "model", "model_group", "custom_llm_provider", "call_type", "status", "cache_hit",
    "session_id", "team_id", "request_tags", "prompt_tokens", "completion_tokens", "spend", "response_cost",
    "cost_breakdown", "metadata", "response",
)  # fmt: skip
_SPEND_METADATA = text("team_id", "team_alias", "user_api_key_team_id", "user_api_key_team_alias") | {
    "usage_object": OPENAI_USAGE,
    "additional_usage_values": OPENAI_USAGE,
    "cost_breakdown": text("service_tier"),
}
_OBSERVATION = text(
    "id", "type", "name", "level", "model", "tags", "metadata", "environment", "timestamp",
    "traceId", "startTime", "updatedAt", "sessionId", "projectId", "traceName", "providedModelName",
    "trace_id", "start_time", "updated_at", "session_id", "project_id", "trace_name", "provided_model_name",
    "usageDetails", "costDetails", "totalCost", "usage_details", "cost_details", "total_cost",
    "parentObservationId", "parent_observation_id", "usage",
)  # fmt: skip
_LANGFUSE_RECORD = _OBSERVATION | text("trace", "observations", "data")


def _are_litellm_names(names: Iterable[str]) -> bool:
    found = set(map(squashed, names))
    own = {"customllmprovider", "calltype", "spend", "responsecost", "modelgroup", "cachehit"}
    return {"starttime", "prompttokens"} <= found and bool(found & own)


def _are_langfuse_names(names: Iterable[str]) -> bool:
    found = set(map(squashed, names))
    is_observation = {"type", "starttime"} <= found and bool(found & {"usagedetails", "traceid"})
    return is_observation or {"id", "timestamp", "sessionid", "projectid", "tags"} <= found


def _is_langfuse(record: dict[str, Any]) -> bool:
    holder = record["trace"] if isinstance(record.get("trace"), dict) else {}
    items = record.get("observations") or holder.get("observations") or record.get("data")
    first = items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else record
    return "id" in first and _are_langfuse_names(first)


FORMATS = [
    Format(
        "litellm",
        FACTS,
        JsonReader(
            "litellm",
            _SPEND_LOG,
            lambda record: "prompt_tokens" in record and _are_litellm_names(record),
            structures={"metadata": _SPEND_METADATA, "usage": OPENAI_USAGE},
            entries="json_entries",
        ),
        TableReader("litellm", Columns(list(_SPEND_LOG), _are_litellm_names, time="startTime")),
        macros=("log_macros", "openai_usage"),
        rank=5,
        fills=("notes", "result"),
        drops="messages, the text of responses, users, keys, addresses",
    ),
    Format(
        "langfuse",
        FACTS,
        JsonReader(
            "langfuse", _LANGFUSE_RECORD, _is_langfuse, structures={"list": [_LANGFUSE_RECORD]}, entries="json_entries"
        ),
        TableReader("langfuse", Columns(list(_OBSERVATION), _are_langfuse_names, time="start_time")),
        macros=("log_macros", "langfuse_usage"),
        gather="langfuse_observations",
        rank=20,  # Its `type` and `sessionId` would pass for a transcript's.
        fills=("notes",),
        drops="inputs, outputs, users, observations that are not generations",
    ),
]
