-- The pairing of the last eight days with calls.

with days as (
    select
        daily_coverage.day,
        daily_coverage.paired_calls,
        daily_coverage.paired_calls + daily_coverage.estimates_without_actual
        + daily_coverage.actuals_without_estimate as calls
    from daily_coverage
    inner join incident on daily_coverage.workload = incident.workload and daily_coverage.model = incident.model
    where daily_coverage.day <= incident.last_day
)

select
    day,
    paired_calls,
    calls
from days
where calls > 0
qualify row_number() over (order by day desc) <= 8
order by day
