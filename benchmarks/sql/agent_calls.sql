-- The coding agent's turns, placed in Claude Code's files. Every fourth conversation is a subagent of the one before.

with turn_calls as (
    select
        *,
        dense_rank() over (order by conversation_ref) as conversation_number
    from events
    where workload = 'coding_agent' and call_kind = 'turn' and result = 'completed'
),

placed as (
    select
        *,
        if(conversation_number % 4 = 0, left(md5(conversation_ref), 7), null) as agent_id,
        conversation_number - if(agent_id is null, 0, 1) as session_number,
        cast(cast(md5(concat(getvariable('seed'), ':', session_number)) as uuid) as varchar) as session_id
    from turn_calls
)

select
    concat('-home-dev-app', session_number % 9, '/', session_id, '/subagents/agent-' || agent_id, '.jsonl')
        as file_name,
    session_id,
    agent_id,
    turn_number,
    replace(event_time, 'Z', '.000Z') as logged_at,
    request_id,
    model,
    3 as uncached_tokens,
    cached_tokens_actual as cache_read_tokens,
    cache_write_tokens_actual as cache_write_tokens,
    output_tokens_actual as output_tokens,
    new_tokens_estimated as new_tokens,
    input_tokens_estimated as tokens_before,
    post_compaction_tokens_estimated as tokens_after
from placed
order by file_name
