"""Claude Code transcripts."""

from typing import Any

from turnledger.loading.formats.base import Format, JsonReader, text
from turnledger.loading.formats.events import FACTS
from turnledger.loading.formats.usage import ANTHROPIC_USAGE

_MESSAGE = text("id", "model", "stop_reason") | {"usage": ANTHROPIC_USAGE}
# Few lines have one, and each part that is parsed at once costs time on every line.
_REPEATED_MESSAGE = _MESSAGE | {"usage": "json"}
_TRANSCRIPT = text("type", "subtype", "timestamp", "sessionId", "uuid", "isSidechain", "agentId", "event_time") | {
    "message": _MESSAGE,
    "data": text("agentId") | {"message": text("type", "timestamp") | {"message": _REPEATED_MESSAGE}},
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
        JsonReader("claude_code", _TRANSCRIPT, _is_transcript_line, structures={"usage": ANTHROPIC_USAGE}),
        macros=("anthropic_usage",),
        folders_are_private=True,
        fills=("notes", "web_searches"),
        drops="messages, tool calls, folders, branches",
    )
]
