-- What each month's logs leave unsaid, and the spend that it touches.

select
    last_day(day) as month_end,
    gap,
    cast(sum(calls) as bigint) as calls,
    sum(cost) as cost
from log_gaps
group by month_end, gap
order by month_end, gap
