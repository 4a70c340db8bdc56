-- The days that each month's bridge compares. A part month is set against the same days of the month before.
-- grain: month

with months as (
    select
        first_day,
        last_day as data_ends_on,
        cast(unnest(generate_series(
            date_trunc('month', first_day) + interval 1 month, date_trunc('month', last_day), interval 1 month
        )) as date) as month
    from spend_calendar
)

select
    month,
    least(data_ends_on, last_day(month)) as last_day,
    cast(month - interval 1 month as date) as previous_month,
    data_ends_on >= last_day(month) as is_whole,
    if(is_whole, month - 1, cast(data_ends_on - interval 1 month as date)) as previous_last_day,
    first_day > previous_month as is_previous_partial
from months
