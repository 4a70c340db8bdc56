-- The project's calendar laid over each UTC day in use, so that no call needs a time zone conversion of its own.
-- store: scratch

-- Every zone's offset is a multiple of a quarter hour.
with quarter_hours as (
    select
        days.utc_day,
        days.utc_day * 86400000000 + quarters.number * 900000000 as start_us
    from (select distinct price_keys.utc_day from price_keys) as days
    cross join range(96) as quarters (number)
),

dated as (
    select
        quarter_hours.utc_day,
        quarter_hours.start_us,
        cast(make_timestamptz(quarter_hours.start_us) at time zone settings.timezone as date) as day
    from quarter_hours
    cross join settings
)

select
    utc_day,
    start_us,
    day
from dated
qualify day is distinct from lag(day) over (partition by utc_day order by start_us)
