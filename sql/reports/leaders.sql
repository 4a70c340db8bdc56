-- The workloads that have a colour in each month, in series order.

select
    month_end,
    list(workload order by series) as workloads
from all_rankings
where series > 0
group by month_end
order by month_end
