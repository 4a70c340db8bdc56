-- The forecast at `as_of` for each day left in its month, with what an incomplete last day has spent taken in.
-- store: view

with unfinished as (
    select
        spend_series.series,
        spend_series.month,
        spend_series.scope,
        spend_series.name,
        spend_series.cost
    from spend_series
    inner join spend_calendar
        on spend_series.day = spend_calendar.last_day and spend_series.day > spend_calendar.last_complete_day
    where spend_series.series <> 'other_budget'
),

latest as (
    select
        spend_forecasts.*,
        if(spend_forecasts.made_on < clock.as_of_day, coalesce(unfinished.cost, 0), 0) as spent_today,
        -- That day counts as a usual one, unless it has already passed that.
        greatest(0, spent_today - spend_forecasts.usual_next_day) as excess_today
    from spend_forecasts
    cross join clock
    left join unfinished
        on spend_forecasts.series = unfinished.series and spend_forecasts.month = unfinished.month
        and spend_forecasts.scope = unfinished.scope and spend_forecasts.name is not distinct from unfinished.name
    where spend_forecasts.is_latest and spend_forecasts.series <> 'other_budget'
)

select
    series,
    month,
    scope,
    name,
    day,
    forecast + excess_today as forecast,
    greatest(forecast_low + excess_today, spent + spent_today) as forecast_low,
    forecast_high + excess_today as forecast_high
from latest
