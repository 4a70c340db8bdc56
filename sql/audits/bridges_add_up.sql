-- The drivers of a bridge add up to the change in spend, for every workload and every team.
-- severity: block

with entries as (
    select
        owner_days.scope,
        owner_days.name,
        bridge_periods.month,
        if(owner_days.day < bridge_periods.month, -owner_days.cost, owner_days.cost) as amount
    from owner_days
    inner join bridge_periods
        on owner_days.day between bridge_periods.previous_month and bridge_periods.last_day
        and (owner_days.day <= bridge_periods.previous_last_day or owner_days.day >= bridge_periods.month)
    where owner_days.scope <> 'total'
    union all
    select
        scope,
        name,
        month,
        -amount as amount
    from owner_bridges
)

select
    month,
    scope,
    name,
    sum(amount) as unexplained_change
from entries
group by month, scope, name
having sum(amount) <> 0
