-- Each attempt at a turn that has a threshold, with its zone before any compaction. Public.
-- The guard's Policy.zone() makes the same comparisons.
-- store: view

with sized as (
    select
        *,
        coalesce(estimated_tokens, actual_tokens) as tokens
    from judged_calls
    where call_kind = 'turn' and coalesce(warn_tokens, compact_tokens, limit_tokens) is not null
)

select
    cast(call_id as varchar) as call_id,
    day,
    workload,
    team,
    conversation_ref,
    stream,
    turn_number,
    retry_count,
    model,
    policy_version,
    policy_mode,
    tokens,
    case
        when tokens > limit_tokens then 'stop'
        when tokens >= compact_tokens then 'compact'
        when tokens >= warn_tokens then 'warn'
        when tokens is not null then 'send'
    end as zone,
    decision,
    case when estimated_tokens is not null then 'measured' when tokens is not null then 'inferred' end as basis
from sized
