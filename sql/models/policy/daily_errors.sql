-- Each day's calls that logged an error class, pruned ones included. Public.
-- refresh: day
-- noqa: disable=LT09

with failures as (
    select day, workload, team, model, error_class, 1 as calls from priced_calls
    where error_class <> 'none'
    union all
    select day, workload, team, model, error_class, calls from pruned_errors
)

select day, workload, team, model, error_class, cast(sum(calls) as bigint) as calls
from failures
group by day, workload, team, model, error_class
