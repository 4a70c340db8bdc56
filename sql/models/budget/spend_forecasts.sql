-- A month's spend to date on a later `day`, as forecast `made_on` an earlier one, with an 80% range. Modelled.
-- The forecast made at `as_of` has every day left. Those before it, which only budgets have, are for the month's end.
-- store: view

with present as (
    select
        least(clock.as_of_day, spend_calendar.last_day) as today,
        least(clock.as_of_day, spend_calendar.last_complete_day) as last_complete_day
    from clock
    cross join spend_calendar
),

horizons as (
    select
        spend_habits.*,
        spend_habits.day = present.last_complete_day and spend_habits.month = date_trunc('month', present.today)
            as is_latest,
        last_day(spend_habits.month) - spend_habits.day as days_left,
        unnest(range(if(is_latest, 1, greatest(days_left, 1)), days_left + 1)) as days_ahead
    from spend_habits
    cross join present
    where spend_habits.day <= present.last_complete_day and (spend_habits.series <> 'spend' or is_latest)
),

projected as (
    select
        *,
        list_sum(next_week) as week,
        days_ahead // 7 * week + coalesce(list_sum(next_week[1:days_ahead % 7]), 0) as expected,
        -- In weeks' worth of spend, so that a quiet weekend adds little doubt.
        if(week > 0, expected / week, days_ahead / 7) as weeks,
        1.4 * sqrt(noise_variance * weeks * (1 + weeks / 2) + drift_variance * weeks * weeks * (1 + weeks / 2))
            as margin
    from horizons
)

select
    series,
    month,
    scope,
    name,
    day as made_on,
    is_latest,
    day + cast(days_ahead as integer) as day,
    spent,
    cast(next_week[1] as decimal(38, 6)) as usual_next_day,
    spent + cast(expected as decimal(38, 6)) as forecast,
    spent + cast(greatest(0, expected - margin) as decimal(38, 6)) as forecast_low,
    spent + cast(expected + margin as decimal(38, 6)) as forecast_high
from projected
