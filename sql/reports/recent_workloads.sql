-- The recent days' workloads by spend, in series as ranked_workloads has them for months.

select
    workload,
    case
        when row_number() over by_spend <= 7 then row_number() over by_spend
        else 0
    end as series
from recent_spend
group by workload
window by_spend as (order by sum(cost) desc nulls last, sum(calls) desc, workload asc)
