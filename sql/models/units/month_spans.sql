-- The months that have calls, so that a monthly summary is made again only when one of its days changes.

select distinct
    cast(date_trunc('month', day) as date) as first_day,
    last_day(day) as last_day
from daily_spend
