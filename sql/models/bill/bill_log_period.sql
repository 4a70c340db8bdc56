-- The first and last UTC day of the logs, pruned calls included.
-- store: scratch

select
    date '1970-01-01' + cast(min(utc_day) as integer) as first_day,
    date '1970-01-01' + cast(max(utc_day) as integer) as last_day
from rate_cards
