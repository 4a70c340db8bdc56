"""turnledger's own cost event, which is also the shape that every log is mapped to."""

from collections.abc import Iterable

from turnledger.loading.formats.base import Columns, Destination, Format, JsonReader, TableReader, squashed, text

# The commonest first: each key of each record is looked for down this list.
EVENT_FIELDS = (
    "event_time", "model", "input_tokens_actual", "output_tokens_actual", "workload", "conversation_ref", "turn_number",
    "cached_tokens_actual", "input_tokens_estimated", "latency_ms", "request_id", "retry_count", "result",
    "error_class", "policy_version", "compaction_triggered", "compaction_threshold_tokens",
    "post_compaction_tokens_estimated", "quality_anchor_status", "tool_tokens_actual", "cache_write_tokens_actual",
    "fixed_tokens_estimated", "new_tokens_estimated", "stream", "call_kind", "provider", "team", "estimator",
    "task_ref", "cache_write_long_tokens_actual", "reasoning_tokens_actual", "service_tier", "region", "actual_basis",
    "policy_mode", "decision", "fallback", "attachment_tokens_estimated", "tool_result_tokens_estimated",
    "web_searches_actual", "file_searches_actual", "audio_input_tokens_actual", "cached_audio_tokens_actual",
    "audio_output_tokens_actual",
    "image_output_tokens_actual",
)  # fmt: skip

# A reader gives text, or a number for a count. What it leaves out gets the type whose check takes least planning.
_COUNTS = [name for name in EVENT_FIELDS if name.endswith(("_actual", "_estimated", "_tokens", "_number", "_count"))]

FACTS = Destination(
    "facts",
    "check_records",
    dict.fromkeys(EVENT_FIELDS, "boolean")
    | dict.fromkeys(_COUNTS, "bigint")
    | {
        "is_provider_id": "boolean",
        "is_marker": "boolean",
        "pass_number": "integer",
        "pass_count": "integer",
        "notes": "varchar",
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
        JsonReader("events_json", text(*EVENT_FIELDS), are_event_names, companion="responses"),
        TableReader("events_table", Columns(EVENT_FIELDS, are_event_names, time="event_time")),
        macros=("holds_response", "event_keys"),
        rank=10,
    )
]
