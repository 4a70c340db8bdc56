-- Of each day's first attempts, how many have both an estimate and an actual. Public.
-- No prompt is empty, so a count of 0 is a count that is missing.
-- grain: day, workload, model
-- refresh: day

select
    day,
    workload,
    model,
    count(*) filter (where input_tokens_estimated > 0 and input_tokens > 0) as paired_calls,
    -- A request that was stopped was never sent, so no actual is owed.
    count(*) filter (
        where input_tokens_estimated > 0 and coalesce(input_tokens, 0) = 0 and coalesce(error_class, 'none') = 'none'
    ) as estimates_without_actual,
    count(*) filter (where coalesce(input_tokens_estimated, 0) = 0 and input_tokens > 0) as actuals_without_estimate
from priced_calls
where retry_count = 0 and call_kind = 'turn'
group by day, workload, model
