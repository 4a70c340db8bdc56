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
        when days.day <= days.today
            then coalesce(sum(budget_days.cost) over to_date, 0)
    end as actual,
    spend_outlook.forecast,
    spend_outlook.forecast_low,
    spend_outlook.forecast_high
from days
left join budget_days
    on days.month = budget_days.month and days.scope = budget_days.scope
    and days.name is not distinct from budget_days.name and days.day = budget_days.day
left join spend_outlook
    on spend_outlook.series = 'budget' and days.month = spend_outlook.month and days.scope = spend_outlook.scope
    and days.name is not distinct from spend_outlook.name and days.day = spend_outlook.day and days.day > days.today
window to_date as (partition by days.month, days.scope, days.name order by days.day)
