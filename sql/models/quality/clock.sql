-- "Now" for statuses and alerts: the `as_of` variable where a command set it, else the end of the data.
-- store: view

with ends as (
    select max(last_event_at) as data_ends_at
    from daily_spend
)

select
    ends.data_ends_at,
    coalesce(cast(getvariable('as_of') as timestamptz), ends.data_ends_at) as as_of,
    cast(
        coalesce(cast(getvariable('as_of') as timestamptz), ends.data_ends_at) at time zone settings.timezone as date
    ) as as_of_day
from ends
cross join settings
