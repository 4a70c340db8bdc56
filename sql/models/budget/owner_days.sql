-- Each day's spend of the whole ledger, of each team and of each workload.
-- refresh: day

select
    case
        when grouping(workload) = 0 then 'workload'
        when grouping(team) = 0 then 'team'
        else 'total'
    end as scope,
    coalesce(workload, team) as name,
    day,
    cast(sum(calls) as bigint) as calls,
    sum(cost) as cost,
    cast(sum(unpriced_tokens) as bigint) as unpriced_tokens
from daily_spend
group by grouping sets ((day), (day, team), (day, workload))
