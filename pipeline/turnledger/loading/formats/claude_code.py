"""Claude Code transcripts."""

from typing import Any

from turnledger.loading.formats.base import Format, JsonReader, text
from turnledger.loading.formats.events import FACTS

_PASS = text("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens") | {
    "cache_creation": text("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
}
ANTHROPIC_USAGE = _PASS | {
    **text("service_tier", "speed", "inference_geo"),
    "iterations": [text("type", "model") | _PASS],
    "output_tokens_details": text("thinking_tokens"),
    "server_tool_use": text("web_search_requests"),
}
_MESSAGE = text("id", "model") | {"usage": ANTHROPIC_USAGE}
_TRANSCRIPT = text("type", "subtype", "timestamp", "sessionId", "uuid", "isSidechain", "agentId") | {
    "message": _MESSAGE,
    "data": text("agentId") | {"message": text("type", "timestamp") | {"message": _MESSAGE}},
    "compactMetadata": text("trigger", "preTokens", "postTokens"),
}


def _is_transcript_line(record: dict[str, Any]) -> bool:
    if record.get("type") == "assistant" and isinstance(record.get("message"), dict):
        return "usage" in record["message"]
    return "type" in record and any(key in record for key in ("sessionId", "leafUuid", "parentUuid", "snapshot"))


FORMATS = [
    Format(
        "claude-code",
        FACTS,
        JsonReader("claude_code", _TRANSCRIPT, _is_transcript_line),
        macros=("anthropic_usage",),
        folders_are_private=True,
    )
]
