-- The day on which each overspent budget was passed.
-- grain: month, scope, name

select
    budget_days.month,
    budget_days.scope,
    budget_days.name,
    min(budget_days.day) as day,
    arg_min(budget_days.spent - budget_amounts.budget, budget_days.day) as excess
from budget_days
inner join budget_amounts
    on budget_days.month = budget_amounts.month and budget_days.scope = budget_amounts.scope
    and budget_days.name is not distinct from budget_amounts.name
where budget_days.spent > budget_amounts.budget
group by budget_days.month, budget_days.scope, budget_days.name
