-- The forecasts to make, and the days they learn from: the one at `as_of`, and each past day's in every month.
-- A filter on `is_past` reaches through every step of the forecast, so that neither kind pays for the other.
-- store: view

with present as (
    select
        least(clock.as_of_day, spend_calendar.last_day) as today,
        least(clock.as_of_day, spend_calendar.last_complete_day) as made_on
    from clock
    cross join spend_calendar
)

select
    false as is_past,
    spend_spans.month,
    greatest(spend_spans.first_day, spend_spans.month - 36) as first_day,
    present.today as last_day,
    present.made_on as made_from,
    present.made_on as made_until
from spend_spans
inner join present on spend_spans.month = date_trunc('month', present.today)
union all
select
    true as is_past,
    month,
    greatest(first_day, month - 36) as first_day,
    last_day,
    month as made_from,
    last_day as made_until
from spend_spans
