-- The days that each month's bridge compares. A part month is set against the same days of the month before.
-- store: view

select
    month,
    last_day,
    cast(month - interval 1 month as date) as previous_month,
    last_day = last_day(month) as is_whole,
    if(is_whole, month - 1, cast(last_day - interval 1 month as date)) as previous_last_day,
    first_day > previous_month as is_previous_partial
from spend_spans
where first_day < month
