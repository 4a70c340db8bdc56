-- What each month's logs leave unsaid, and the spend that it touches.
-- owners: filtered

select
    last_day(day) as month_end,
    gap,
    cast(sum(calls) as bigint) as calls,
    sum(cost) as cost
from log_gaps
where in_months(day) and is_all_ours(day, workload)
group by month_end, gap
order by month_end, gap
