-- The recent days' spend by series, beside each day's total.

select
    recent_spend.day,
    recent_workloads.series,
    sum(recent_spend.cost) as cost,
    sum(sum(recent_spend.cost)) over (partition by recent_spend.day) as day_cost
from recent_spend
inner join recent_workloads on recent_spend.workload = recent_workloads.workload
where recent_spend.cost is not null
group by recent_spend.day, recent_workloads.series
order by recent_spend.day, recent_workloads.series
