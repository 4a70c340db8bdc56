-- Estimates and actuals summed per conversation and day. Errors within a conversation move together,
-- so the conversation is the sampling unit; a call with none is its own.
-- refresh: conversation

with sums as (
    select
        workload,
        model,
        estimator,
        day,
        conversation_ref,
        case when conversation_ref is null then call_id end as lone_call_id,
        min(fact_id) as fact_id,
        count(*) as calls,
        cast(sum(estimated_tokens) as bigint) as estimated_tokens,
        cast(sum(actual_tokens) as bigint) as actual_tokens
    from paired_estimates
    group by all
)

select
    sums.*,
    lag(sums.day) over (
        partition by sums.workload, sums.model, sums.estimator, sums.conversation_ref, sums.lone_call_id
        order by sums.day
    ) as previous_day
from sums
anti join settled_days using (workload, model, estimator, day)
