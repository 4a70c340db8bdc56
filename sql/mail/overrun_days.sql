-- The burn-down of an overrun's month.

select
    budget_burndown.day,
    budget_burndown.budget,
    budget_burndown.actual,
    budget_burndown.forecast,
    budget_burndown.forecast_low,
    budget_burndown.forecast_high,
    incident.currency
from budget_burndown
inner join incident
    on budget_burndown.month = date_trunc('month', incident.opened_on) and budget_burndown.scope = incident.scope
    and budget_burndown.name is not distinct from coalesce(incident.workload, incident.team)
order by budget_burndown.day
