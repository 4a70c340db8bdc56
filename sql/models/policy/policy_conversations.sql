-- What each conversation cost, under the version and mode that it logged. A call with no conversation is its own row.
-- refresh: conversation
-- noqa: disable=RF02

with totals as (
    select
        workload,
        conversation_ref,
        min(stream_id) as stream_id,
        min(day) as day,
        coalesce(min(own_version), min(policy_version)) as policy_version,
        min(policy_mode) as policy_mode,
        coalesce(
            min(coalesce(own_version, '')) filter (where is_own_turn) <> max(own_version)
            or min(coalesce(policy_mode, '')) filter (where is_own_turn) <> max(policy_mode),
            false
        ) as is_mixed,
        count(*) filter (where call_kind = 'turn' and retry_count = 0) as turns,
        count(*) filter (where call_kind = 'turn' and result in ('stopped', 'blocked')) as stopped_turns,
        bool_or(is_cost_unknown) as is_cost_unknown,
        cast(sum(input_tokens) as bigint) as input_tokens,
        sum(cost) as cost
    from compared_calls
    group by workload, conversation_ref, case when conversation_ref is null then stream_id end
),

compacted as (
    select
        workload,
        conversation_ref,
        count(*) as compactions,
        -- Summaries that logged no usage are not in spend, but a policy that makes them is not free.
        sum(direct_cost - coalesce(logged_cost, 0)) as modelled_cost
    from compaction_economics
    group by workload, conversation_ref
)

select
    totals.* exclude (is_mixed, is_cost_unknown),
    not totals.is_mixed and not totals.is_cost_unknown as is_comparable,
    coalesce(compacted.compactions, 0) as compactions,
    coalesce(compacted.modelled_cost, 0) as modelled_cost
from totals
left join compacted on totals.workload = compacted.workload and totals.conversation_ref = compacted.conversation_ref
