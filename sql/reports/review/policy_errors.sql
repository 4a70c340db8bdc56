-- Calls by day and error class.
-- owners: filtered

select
    last_day(day) as month_end,
    day,
    error_class,
    cast(sum(calls) as bigint) as calls
from daily_errors
where in_months(day) and is_ours(workload, team)
group by day, error_class
order by day, error_class
