-- Each month's cache misses: in all, by cause, and for the ten dearest pairs of workload and cause.

with grouped as (
    select
        last_day(day) as month_end,
        workload,
        cause,
        sum(calls) as calls,
        sum(missed_tokens) as missed_tokens,
        sum(cost) as cost
    from cache_misses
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
