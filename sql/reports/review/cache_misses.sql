-- Each month's cache misses: in all, by cause, and for the ten dearest pairs of workload and cause.
-- owners: filtered

with grouped as (
    select
        last_day(day) as month_end,
        workload,
        cache_miss_cause as cause,
        sum(calls) as calls,
        sum(cache_miss_tokens) as missed_tokens,
        sum(cache_miss_cost) as cost
    from daily_history
    where in_months(day) and is_ours(workload, team) and cache_miss_cause is not null
    group by grouping sets ((month_end), (month_end, cause), (month_end, cause, workload))
)

select
    *,
    row_number() over (
        partition by month_end, workload is null
        order by cause is not null asc, cost desc, missed_tokens desc, workload asc, cause asc
    ) as place
from grouped
qualify place <= 10
order by month_end, workload is not null, place
