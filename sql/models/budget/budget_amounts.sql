-- Each month's budget for the total, a team or a workload, and whether the ledger has calls under that name.
-- grain: month, scope, name

select
    month,
    scope,
    name,
    sum(amount) as budget,
    if(bool_and(is_stated), 'stated', 'summed') as budget_source,
    scope = 'total' or exists (
        select 1 from owner_days
        where owner_days.scope = budget_parts.scope and owner_days.name = budget_parts.name
    ) as is_known
from budget_parts
group by month, scope, name
