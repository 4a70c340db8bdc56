-- Each owner's weight under each key, as a whole number so that shares can be worked out exactly.
-- grain: for_month, spread_by, team, workload

with weights as (
    select
        month as for_month,
        team,
        workload,
        unnest(['cost', 'tokens']) as spread_by,
        unnest([cast(cast(cost as decimal(24, 12)) * 1000000000000 as hugeint), tokens]) as weight
    from owner_months
    union all
    select
        cast(date_trunc('month', day) as date) as for_month,
        team,
        workload,
        'history' as spread_by,
        sum(history_tokens) as weight
    from daily_history
    where 'history' in (select shared_costs.spread_by from shared_costs)
    group by all
)

select
    *,
    sum(weight) over (partition by for_month, spread_by) as total_weight
from weights
where weight > 0
