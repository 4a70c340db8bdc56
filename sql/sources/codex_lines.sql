-- The lines of Codex rollouts that bear on spend, and the thread that each file's first line says it came from.
-- noqa: disable=LT02, PRS

with typed as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        is_unfinished,
        problem,
        entry.timestamp as event_time,
        if(entry.type = 'event_msg', entry.payload.type, entry.type) as kind,
        entry.payload
    from entries
    where
        problem is not null
        or entry.type in ('session_meta', 'turn_context', 'token_usage_record', 'compacted')
        or entry.payload.type in ('token_count', 'thread_settings_applied')
),

decoded as (
    select
        *,
        either(payload.usage, payload.info.last_token_usage) as own,
        payload.info.total_token_usage as total,
        coalesce(
            payload.parent_thread_id,
            try(json_extract_string(payload.source, '/subagent/thread_spawn/parent_thread_id'))
        ) as parent_thread
    from typed
)

select
    * exclude (payload, own, total),
    payload.id as thread,
    payload.thread_id as paying_thread,
    payload.model_provider as provider,
    payload.model,
    coalesce(payload.thread_settings.service_tier, 'default') as service_tier,
    coalesce(payload.response_id, payload.compaction_response_id) as response_id,
    case when own is not null then codex_counts(own) end as own,
    case when total is not null then codex_counts(total) end as total,
    coalesce(kind = 'session_meta', false) and coalesce(payload.forked_from_id, parent_thread) is not null as is_link,
    payload.id as trace_id,
    null::varchar as conversation_ref,
    span_key('codex', payload.id) as span_key,
    span_key('codex', coalesce(payload.forked_from_id, parent_thread)) as parent_key
from decoded
