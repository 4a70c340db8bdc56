-- Each month with the eight weeks before it: all the days that its bridge, forecasts and spikes depend on.

with months as (
    select
        *,
        cast(unnest(generate_series(date_trunc('month', first_day), last_day, interval 1 month)) as date) as month
    from spend_calendar
)

select
    month,
    greatest(first_day, month - 56) as first_day,
    least(last_day, last_day(month)) as last_day
from months
