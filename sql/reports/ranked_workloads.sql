-- Each month's workloads by spend. The first seven are a series of their own; the rest share series 0, "other".

with ranked as (
    select
        last_day(day) as month_end,
        workload,
        row_number() over (
            partition by last_day(day) order by sum(cost) desc nulls last, sum(calls) desc, workload asc
        ) as place
    from daily_spend
    group by last_day(day), workload
)

select
    month_end,
    workload,
    case when place <= 7 then place else 0 end as series
from ranked
