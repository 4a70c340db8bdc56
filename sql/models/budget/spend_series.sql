-- Spend day by day, quiet days included, for each month that is forecast and from five weeks before it.
-- In the month of `as_of`, `series` is 'spend' for all of an owner's and 'budget' for what a budget covers. Other
-- months' are 'other_budget': a filter on it reaches through every window, so that a status does not pay for them.
-- store: view

with present as (
    select cast(date_trunc('month', least(clock.as_of_day, spend_calendar.last_day)) as date) as month
    from clock
    cross join spend_calendar
),

days as (
    select
        'spend' as series,
        present.month,
        owner_days.scope,
        owner_days.name,
        owner_days.day,
        owner_days.cost
    from owner_days
    inner join present on owner_days.day between present.month - interval 2 months and last_day(present.month)
    union all
    select
        if(budget_days.month = present.month, 'budget', 'other_budget') as series,
        budget_days.month,
        budget_days.scope,
        budget_days.name,
        budget_days.day,
        budget_days.cost
    from budget_days
    cross join present
),

calendar as (
    select
        days.series,
        days.month,
        days.scope,
        days.name,
        cast(unnest(generate_series(
            greatest(min(days.day), days.month - 36), least(max(spend_calendar.last_day), last_day(days.month)),
            interval 1 day
        )) as date) as day
    from days
    cross join spend_calendar
    group by days.series, days.month, days.scope, days.name
)

select
    calendar.*,
    coalesce(days.cost, 0) as cost
from calendar
left join days
    on calendar.series = days.series and calendar.month = days.month and calendar.scope = days.scope
    and calendar.name is not distinct from days.name and calendar.day = days.day
