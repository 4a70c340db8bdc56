-- The days that the ledger covers. A day is complete once the data reaches its last hour.
-- store: view

select
    min(daily_spend.day) as first_day,
    max(daily_spend.day) as last_day,
    cast((max(daily_spend.last_event_at) + interval 1 hour) at time zone settings.timezone as date) - 1
        as last_complete_day
from daily_spend
cross join settings
group by settings.timezone
