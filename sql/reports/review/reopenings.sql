-- The earlier closings of each month, which were reopened.

select
    last_day(month) as month_end,
    cast(closed_at at time zone timezone as date) as closed_on,
    cast(reopened_at at time zone timezone as date) as reopened_on,
    reopen_reason,
    cost,
    currency
from closed_months
where reopened_at is not null
order by closing_id
