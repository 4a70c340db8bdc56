-- Each budget on each day of its month: the spend to date up to `as_of`, and its forecast from there on. Public.
-- store: view

with days as (
    select
        budget_amounts.*,
        least(clock.as_of_day, spend_calendar.last_day) as today,
        cast(unnest(generate_series(budget_amounts.month, last_day(budget_amounts.month), interval 1 day)) as date)
            as day
    from budget_amounts
    cross join clock
    cross join spend_calendar
    where budget_amounts.month <= today and last_day(budget_amounts.month) >= spend_calendar.first_day
)

select
    days.month,
    days.scope,
    days.name,
    days.day,
    days.budget,
    case
        when days.day > days.today or not days.is_known then null
        -- No calls cost nothing, but calls with no rate cost what is not known.
        when count(budget_days.day) over to_date = 0 then 0
        else sum(budget_days.cost) over to_date
    end as actual,
    spend_forecasts.forecast,
    spend_forecasts.forecast_low,
    spend_forecasts.forecast_high
from days
left join budget_days
    on days.month = budget_days.month and days.scope = budget_days.scope
    and days.name is not distinct from budget_days.name and days.day = budget_days.day
left join spend_forecasts
    on not spend_forecasts.is_past and spend_forecasts.series = 'budget' and days.day > days.today
    and days.scope = spend_forecasts.scope and days.name is not distinct from spend_forecasts.name
    and days.day = spend_forecasts.day
window to_date as (partition by days.month, days.scope, days.name order by days.day)
