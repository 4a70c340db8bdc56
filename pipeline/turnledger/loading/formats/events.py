"""turnledger's own cost event, which is also the shape that every log is mapped to."""

from collections.abc import Iterable

from turnledger.loading.formats.base import Columns, Destination, Format, JsonReader, TableReader, squashed, text

COUNT_FIELDS = (
    "turn_number", "retry_count", "input_tokens_actual", "cached_tokens_actual", "cache_write_tokens_actual",
    "cache_write_long_tokens_actual", "output_tokens_actual", "reasoning_tokens_actual", "tool_tokens_actual",
    "web_searches_actual", "input_tokens_estimated", "fixed_tokens_estimated", "new_tokens_estimated",
    "attachment_tokens_estimated", "tool_result_tokens_estimated", "post_compaction_tokens_estimated",
    "compaction_threshold_tokens", "audio_input_tokens_actual", "cached_audio_tokens_actual",
    "audio_output_tokens_actual", "file_searches_actual",
)  # fmt: skip
EVENT_FIELDS = (
    "event_time", "model", "request_id", "workload", "conversation_ref", "stream", "call_kind", "provider",
    "service_tier", "region", "team", "task_ref", "estimator", "policy_version", "policy_mode", "decision", "fallback",
    "compaction_triggered", "actual_basis", "quality_anchor_status", "result", "error_class", "latency_ms",
    *COUNT_FIELDS,
)  # fmt: skip

FACTS = Destination(
    "facts",
    "check_records",
    text(*EVENT_FIELDS)
    | {
        "is_provider_id": "boolean",
        "is_marker": "boolean",
        "pass_number": "integer",
        "pass_count": "integer",
    },
)

_TELLING_FIELDS = {squashed(name) for name in EVENT_FIELDS if name.endswith(("_actual", "_estimated"))}


def are_event_names(names: Iterable[str]) -> bool:
    found = {squashed(name) for name in names}
    return bool(found & _TELLING_FIELDS) or {"eventtime", "model"} <= found


FORMATS = [
    Format(
        "events",
        FACTS,
        JsonReader("events_json", text(*EVENT_FIELDS), are_event_names),
        TableReader("events_table", Columns(EVENT_FIELDS, are_event_names, time="event_time")),
        rank=10,
    )
]
