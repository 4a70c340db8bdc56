-- The page's budget for its first sentence and the index, which count all the month's data. So a forecast made at an
-- earlier `as_of` is left out.
-- owners: filtered
-- noqa: disable=RF02

with covered as (
    select
        month,
        sum(cost) as cost
    from budget_days
    where is_page_owner(scope, name)
    group by month
)

select
    last_day(budget_status.month) as month_end,
    budget_status.budget,
    budget_status.through_day,
    coalesce(covered.cost, budget_status.actual) as budgeted_cost,
    budget_status.through_day = spend_calendar.last_day and not budget_status.is_whole as has_forecast,
    if(has_forecast, if(budget is null, spend_forecast, budget_status.forecast), null) as forecast,
    if(has_forecast, if(budget is null, spend_forecast_low, budget_status.forecast_low), null) as forecast_low,
    if(has_forecast, if(budget is null, spend_forecast_high, budget_status.forecast_high), null) as forecast_high,
    if(status = 'over' or (has_forecast and runs_out_on > through_day), runs_out_on, null) as runs_out_on
from budget_status
cross join spend_calendar
left join covered on budget_status.month = covered.month
where in_months(budget_status.month) and is_page_owner(budget_status.scope, budget_status.name)
order by month_end
