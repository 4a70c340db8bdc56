-- The day on which each overspent budget was passed.
-- grain: month, scope, name

with running as (
    select
        budget_days.month,
        budget_days.scope,
        budget_days.name,
        budget_days.day,
        budget_amounts.budget,
        sum(budget_days.cost) over (
            partition by budget_days.month, budget_days.scope, budget_days.name order by budget_days.day
        ) as spent
    from budget_days
    inner join budget_amounts
        on budget_days.month = budget_amounts.month and budget_days.scope = budget_amounts.scope
        and budget_days.name is not distinct from budget_amounts.name
    where budget_days.day >= budget_days.month
)

select
    month,
    scope,
    name,
    min(day) as day,
    arg_min(spent - budget, day) as excess
from running
where spent > budget
group by month, scope, name
