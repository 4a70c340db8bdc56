-- Each month's budget for the total, a team or a workload, and whether the ledger has calls under that name.
-- grain: month, scope, name

select
    month,
    scope,
    name,
    sum(amount) as budget,
    if(bool_and(is_stated), 'stated', 'summed') as budget_source,
    scope = 'total' or (scope, name) in (select (owner_days.scope, owner_days.name) from owner_days where owner_days.name is not null) as is_known
from budget_parts
group by month, scope, name
