-- What each conversation cost, under the version and mode that it logged. A call with no conversation is its own row.
-- refresh: conversation

with totals as (
    select
        workload,
        conversation_ref,
        min(stream_id) as stream_id,
        min(day) as day,
        min(policy_version) as policy_version,
        min(policy_mode) as policy_mode,
        coalesce(min(policy_version) <> max(policy_version) or min(policy_mode) <> max(policy_mode), false) as is_mixed,
        count(*) filter (where call_kind = 'turn' and retry_count = 0) as turns,
        count(*) filter (where call_kind = 'turn' and result in ('stopped', 'blocked')) as stopped_turns,
        coalesce(bool_or(unpriced_tokens > 0), false) as is_unpriced,
        cast(sum(input_tokens) as bigint) as input_tokens,
        sum(cost) as cost
    from priced_calls
    where workload in (select compared_workloads.workload from compared_workloads)
    group by workload, conversation_ref, case when conversation_ref is null then stream_id end
),

compacted as (
    select
        workload,
        conversation_ref,
        count(*) as compactions
    from compaction_turns
    group by workload, conversation_ref
)

select
    totals.*,
    coalesce(compacted.compactions, 0) as compactions
from totals
left join compacted on totals.workload = compacted.workload and totals.conversation_ref = compacted.conversation_ref
