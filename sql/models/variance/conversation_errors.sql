-- Estimates and actuals summed per conversation and day. Errors within a conversation move together,
-- so the conversation is the sampling unit; a call with none is its own.
-- store: scratch

with sums as (
    select
        workload,
        model,
        estimator,
        day,
        coalesce(conversation_ref, call_id) as unit,
        count(*) as calls,
        cast(sum(estimated_tokens) as bigint) as estimated_tokens,
        cast(sum(actual_tokens) as bigint) as actual_tokens
    from estimate_errors
    group by all
)

select
    *,
    lag(day) over (partition by workload, model, estimator, unit order by day) as previous_day
from sums
