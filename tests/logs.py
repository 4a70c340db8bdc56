"""Records of each log format, with only the fields that matter to a test."""

NOON = "2026-08-12T12:00:00Z"
NOON_SECONDS = 1786536000
CLASSES = (
    "uncached_tokens, coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0), "
    "coalesce(cache_write_long_tokens, 0), output_tokens, coalesce(reasoning_tokens, 0)"
)


def envelope(response, **fields):
    return {"event_time": NOON, **fields, "response": response}


def chat(call_id, prompt=100, completion=20, usage=None, **more):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    body = {"id": call_id, "object": "chat.completion", "created": NOON_SECONDS, "model": "gpt-5.4", "choices": []}
    return body | {"usage": counts | (usage or {})} | more


def response(call_id, prompt=100, output=20, details=None, reasoning=0, items=(), **more):
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0} | (details or {}),
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": prompt + output,
    }
    body = {"id": call_id, "object": "response", "created_at": NOON_SECONDS, "model": "gpt-5.4", "status": "completed"}
    rest = {"output": list(items), "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return body | rest | {"usage": usage} | more


def message(call_id, model="claude-sonnet-4-5-20250929", **usage):
    content = [{"type": "text", "text": "SECRET"}]
    return {"id": call_id, "type": "message", "role": "assistant", "content": content, "model": model, "usage": usage}


def gemini(call_id, **usage):
    return {"responseId": call_id, "modelVersion": "gemini-2.5-flash", "usageMetadata": usage}


def attributes(values):
    return [
        {"key": key, "value": {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}}
        for key, value in values.items()
    ]


def span(trace, span_id, parent="", second=0, model="m1", more=None, **usage):
    """A usage name has __ for a dot: cache_read__input_tokens."""
    values = {f"gen_ai.usage.{name.replace('__', '.')}": count for name, count in usage.items()}
    values |= {"gen_ai.response.model": model, "gen_ai.prompt": "SECRET", "user.id": "SECRET"} | (more or {})
    start = str((NOON_SECONDS + second) * 10**9)
    ids = {"traceId": trace, "spanId": span_id, "parentSpanId": parent}
    return ids | {"name": "SECRET", "startTimeUnixNano": start, "attributes": attributes(values)}


def export(service, *spans):
    resource = {"attributes": attributes({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def spend_log(call_id, team, prompt=100, completion=20, usage=None, **more):
    return {
        "request_id": call_id, "startTime": NOON, "model": "m1", "custom_llm_provider": "", "cache_hit": "False",
        "team_id": team, "prompt_tokens": prompt, "completion_tokens": completion, "user": "SECRET",
        "api_key": "SECRET", "messages": [{"content": "SECRET"}], "metadata": {"usage_object": usage or {}},
    } | more  # fmt: skip


def generation(observation_id, project, usage, **more):
    return {
        "id": observation_id, "type": "GENERATION", "start_time": "2026-08-12 12:00:00.000000",
        "provided_model_name": "m1", "project_id": project, "usage_details": usage, "user_id": "SECRET",
        "input": "SECRET",
    } | more  # fmt: skip


def rollout(thread, *lines, minute=0, model="m1", **meta):
    """Each line is a type and its payload. They are a second apart."""
    lines = [("session_meta", {"id": thread, "cwd": "SECRET", **meta}), ("turn_context", {"model": model}), *lines]
    return [
        {"timestamp": f"2026-08-12T12:{minute:02}:{second:02}Z", "type": kind, "payload": payload}
        for second, (kind, payload) in enumerate(lines)
    ]


def codex_usage(prompt, output=0, cached=0, reasoning=0):
    counts = {"input_tokens": prompt, "cached_input_tokens": cached, "output_tokens": output}
    return counts | {"reasoning_output_tokens": reasoning, "total_tokens": prompt + output}


def token_count(total, last=None):
    total, last = (codex_usage(count) if isinstance(count, int) else count for count in (total, last))
    return "event_msg", {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}


def usage_record(thread, call_id, usage):
    return "token_usage_record", {"thread_id": thread, "response_id": call_id, "usage": usage}


def of(books, workload, columns=CLASSES):
    return books.rows(f"select {columns} from calls where workload = '{workload}' order by all")
