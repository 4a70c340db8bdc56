"""The log formats: how each is recognised, and which SQL reads it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

COUNT_FIELDS = (
    "turn_number", "retry_count", "input_tokens_actual", "cached_tokens_actual", "cache_write_tokens_actual",
    "cache_write_long_tokens_actual", "output_tokens_actual", "reasoning_tokens_actual", "tool_tokens_actual",
    "web_searches_actual", "input_tokens_estimated", "fixed_tokens_estimated", "new_tokens_estimated",
    "attachment_tokens_estimated", "tool_result_tokens_estimated", "post_compaction_tokens_estimated",
    "compaction_threshold_tokens",
)  # fmt: skip
EVENT_FIELDS = (
    "event_time", "model", "request_id", "workload", "conversation_ref", "stream", "call_kind", "provider",
    "service_tier", "region", "team", "task_ref", "estimator", "policy_version", "policy_mode", "decision", "fallback",
    "compaction_triggered", "actual_basis", "quality_anchor_status", "result", "error_class", "latency_ms",
    *COUNT_FIELDS,
)  # fmt: skip


def squashed(name: str) -> str:
    """The twin of the SQL macro: names are compared without case, spaces, hyphens or underscores."""
    return "".join(name.lower().replace("_", "").replace("-", "").split())


def _text(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, "varchar")


_PASS = _text("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens") | {
    "cache_creation": _text("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
}
ANTHROPIC_USAGE = _PASS | {
    **_text("service_tier", "speed", "inference_geo"),
    "iterations": [_text("type", "model") | _PASS],
    "output_tokens_details": _text("thinking_tokens"),
    "server_tool_use": _text("web_search_requests"),
}
_MESSAGE = _text("id", "model") | {"usage": ANTHROPIC_USAGE}
_TRANSCRIPT = _text("type", "subtype", "timestamp", "sessionId", "uuid", "isSidechain", "agentId") | {
    "message": _MESSAGE,
    "data": _text("agentId") | {"message": _text("type", "timestamp") | {"message": _MESSAGE}},
    "compactMetadata": _text("trigger", "preTokens", "postTokens"),
}

_TELLING_FIELDS = {squashed(name) for name in EVENT_FIELDS if name.endswith(("_actual", "_estimated"))}


def are_event_names(names: Iterable[str]) -> bool:
    found = {squashed(name) for name in names}
    return bool(found & _TELLING_FIELDS) or {"eventtime", "model"} <= found


def _is_transcript_line(record: dict[str, Any]) -> bool:
    if record.get("type") == "assistant" and isinstance(record.get("message"), dict):
        return "usage" in record["message"]
    return "type" in record and any(key in record for key in ("sessionId", "leafUuid", "parentUuid", "snapshot"))


@dataclass(frozen=True)
class Format:
    name: str
    json_reader: str
    """The file in sql/sources that maps JSON records to cost-event fields."""
    structure: dict[str, Any]
    """The only parts of a record that the reader can see."""
    recognises: Callable[[dict[str, Any]], bool]
    macros: tuple[str, ...] = ()
    folders_are_private: bool = False


FORMATS = {
    log_format.name: log_format
    for log_format in (
        Format("events", "events_json", _text(*EVENT_FIELDS), are_event_names),
        Format(
            "claude-code",
            "claude_code",
            _TRANSCRIPT,
            _is_transcript_line,
            macros=("anthropic_usage",),
            folders_are_private=True,
        ),
    )
}
