-- Spend day by day, quiet days included, for each month that is forecast and from five weeks before it.
-- `series` is 'spend' for all of an owner's in the month of `as_of`, and 'budget' for what a budget covers.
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
        'budget' as series,
        month,
        scope,
        name,
        day,
        cost
    from budget_days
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
