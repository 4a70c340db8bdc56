-- Each call beside the thresholds that were in force for it.
-- store: view

select
    calls.call_id,
    calls.stream_id,
    calls.event_time,
    calls.day,
    calls.workload,
    calls.team,
    calls.conversation_ref,
    calls.stream,
    calls.turn_number,
    coalesce(calls.turn_number, -1) as turn_order,
    calls.call_kind,
    calls.retry_count,
    calls.model,
    calls.policy_version,
    calls.decision,
    calls.result,
    coalesce(calls.error_class, 'none') as error_class,
    calls.quality_anchor_status,
    calls.compaction_triggered,
    -- A prompt of 0 tokens is a count that is missing.
    nullif(calls.input_tokens_estimated, 0) as estimated_tokens,
    calls.post_compaction_tokens_estimated as post_tokens,
    nullif(calls.input_tokens, 0) as actual_tokens,
    call_policies.is_unapproved,
    call_policies.warn_tokens,
    -- A policy that names no version may have been edited since the call, so the logged threshold comes first.
    case
        when call_policies.names_version
            then coalesce(call_policies.stated_compact_tokens, nullif(calls.compaction_threshold_tokens, 0))
        else coalesce(nullif(calls.compaction_threshold_tokens, 0), call_policies.stated_compact_tokens)
    end as compact_tokens,
    call_policies.stop_tokens,
    call_policies.room_tokens,
    call_policies.limit_tokens,
    case
        when calls.policy_mode in ('observe', 'enforce') then calls.policy_mode
        when call_policies.mode = 'observe' or call_policies.enforce_percent = 0 then 'observe'
        when call_policies.enforce_percent < 100 then 'unknown'
        else 'enforce'
    end as policy_mode,
    coalesce(calls.fallback <> 'none' or calls.decision = 'fallback', false) as took_fallback,
    -- Null for an estimate that says nothing of what became of its request.
    case
        when calls.input_tokens > 0 or calls.result in ('completed', 'incomplete') then true
        when calls.result is not null or calls.error_class <> 'none' then false
        else calls.decision <> 'stop'
    end as was_sent
from priced_calls as calls
left join call_policies
    on calls.workload = call_policies.workload
    and calls.model = call_policies.model
    and coalesce(calls.policy_version, '') = call_policies.policy_version
    -- A policy does not reach back to the calls made before it was in use.
    and calls.day >= coalesce(call_policies.audit_from, calls.day)
    and (calls.policy_mode is not null or calls.day > coalesce(call_policies.adopted_on, calls.day - 1))
