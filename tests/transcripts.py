"""Lines of a Claude Code transcript, with only the fields that matter to the test."""


def usage(input=0, output=0, read=0, write=0, long=0, **more):
    """Anthropic's usage block, whose three input counts are disjoint."""
    return {
        "input_tokens": input,
        "output_tokens": output,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": write + long,
        "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": long},
    } | more


def assistant(session, message_id, at="2026-08-12T12:00:00Z", model="m1", agent=None, **counts):
    line = {"type": "assistant", "timestamp": at, "sessionId": session, "uuid": "u1", "isSidechain": bool(agent)}
    message = {"id": message_id, "model": model, "usage": usage(**counts)}
    return line | ({"agentId": agent} if agent else {}) | {"message": message}


def progress(line):
    """The parent's repeat of a subagent's line."""
    repeat = {name: line[name] for name in ("type", "timestamp", "message")}
    data = {"type": "agent_progress", "agentId": line["agentId"], "message": repeat}
    return {"type": "progress", "timestamp": line["timestamp"], "sessionId": line["sessionId"], "data": data}


def marker(session, uuid, at, before, agent=None):
    line = {"type": "system", "subtype": "compact_boundary", "timestamp": at, "sessionId": session, "uuid": uuid}
    side = {"isSidechain": True, "agentId": agent} if agent else {}
    return line | side | {"compactMetadata": {"trigger": "auto", "preTokens": before}}


def minute(number, second=0):
    return f"2026-08-12T12:{number:02}:{second:02}Z"
