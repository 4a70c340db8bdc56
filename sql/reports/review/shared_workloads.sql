-- On a team's page, the workloads that it shares with another team.
-- owners: filtered

select
    month_end,
    workload,
    count(*) over (partition by month_end) as all_shared
from ranked_workloads
where not is_all_ours
qualify row_number() over (partition by month_end order by place) <= 3
order by month_end, place
