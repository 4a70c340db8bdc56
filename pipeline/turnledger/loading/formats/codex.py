"""Codex CLI rollouts."""

from typing import Any

from turnledger.loading.formats.base import Format, JsonReader, text
from turnledger.loading.formats.events import FACTS

_USAGE = text(
    "input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens", "reasoning_output_tokens"
)
_LINE = text("timestamp", "type") | {
    "payload": {
        **text("type", "id", "model", "model_provider", "forked_from_id", "parent_thread_id", "source"),
        **text("thread_id", "response_id", "compaction_response_id"),
        "thread_settings": text("service_tier"),
        "usage": _USAGE,
        "info": {"total_token_usage": _USAGE, "last_token_usage": _USAGE},
    }
}
_CONTENT = '","type":"response_item"'
_KINDS = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record", "compacted")


def _is_rollout_line(record: dict[str, Any]) -> bool:
    return record.get("type") in _KINDS and isinstance(record.get("payload"), dict)


FORMATS = [
    Format(
        "codex",
        FACTS,
        JsonReader("codex", _LINE, _is_rollout_line, entries="json_entries", idle_mark=_CONTENT, can_resume=False),
        macros=("log_macros", "codex_usage"),
        gather="codex_lines",
        fills=("notes", "reasoning_tokens"),
        drops="messages, tool calls, folders, repositories",
    )
]
