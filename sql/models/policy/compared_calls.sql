-- The calls of workloads that have a policy or log a version. The others have nothing to compare.
-- store: view

select
    stream_id,
    day,
    workload,
    conversation_ref,
    task_ref,
    call_kind,
    retry_count,
    result,
    policy_version,
    policy_mode,
    -- A fallback to another model logs that model's version, but is a cost of the policy that took it.
    call_kind = 'turn' and stream = 'main' and coalesce(decision, '') <> 'fallback' as is_own_turn,
    case when is_own_turn then policy_version end as own_version,
    -- A request that was stopped did cost nothing.
    coalesce(unpriced_tokens > 0, false) or (
        not has_actual and coalesce(result = 'completed', coalesce(error_class, 'none') = 'none')
    ) as is_cost_unknown,
    input_tokens,
    cost
from priced_calls
where priced_calls.workload in (
        select call_policies.workload from call_policies
        where call_policies.is_compared
    )
