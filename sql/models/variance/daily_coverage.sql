-- Of each day's first attempts, how many have both an estimate and an actual. Public.
-- grain: day, workload, model

select
    day,
    workload,
    model,
    count(*) filter (where input_tokens_estimated is not null and input_tokens is not null) as paired_calls,
    -- A request that was stopped was never sent, so no actual is owed.
    count(*) filter (
        where input_tokens_estimated is not null and input_tokens is null and coalesce(error_class, 'none') = 'none'
    ) as estimates_without_actual,
    count(*) filter (where input_tokens_estimated is null and input_tokens is not null) as actuals_without_estimate
from priced_calls
where retry_count = 0 and call_kind = 'turn'
group by day, workload, model
