-- How the budget of an overrun's month stands.

select
    budget_status.month,
    budget_status.budget,
    budget_status.actual,
    budget_status.forecast,
    budget_status.forecast_low,
    budget_status.forecast_high,
    budget_status.runs_out_on,
    budget_status.through_day,
    budget_status.is_whole,
    budget_status.unpriced_tokens
from budget_status
inner join incident
    on budget_status.month = date_trunc('month', incident.opened_on) and budget_status.scope = incident.scope
    and budget_status.name is not distinct from coalesce(incident.workload, incident.team)
