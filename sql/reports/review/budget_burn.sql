-- The burn-down of the page's budget.
-- owners: filtered

select
    last_day(month) as month_end,
    day,
    budget,
    actual,
    forecast,
    forecast_low,
    forecast_high
from budget_burndown
where in_months(month) and is_page_owner(scope, name)
order by day
