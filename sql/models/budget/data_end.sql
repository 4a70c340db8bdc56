-- The ledger's last day, and the last that is logged to its end. No log says that a day is over, so the last day is
-- taken as cut short if its calls stop over an hour earlier than the median of the four weeks before: of the same
-- weekday where three of those have calls, since weekends end earlier, and otherwise of all days.

with days as (
    select
        daily_spend.day,
        max(daily_spend.last_event_at at time zone settings.timezone) - cast(daily_spend.day as timestamp)
            as logged_for,
        max(daily_spend.day) over () as last_day,
        last_day - daily_spend.day in (7, 14, 21, 28) as is_like_last
    from daily_spend
    cross join settings
    group by daily_spend.day
),

ends as (
    select
        last_day,
        max(logged_for) filter (where day = last_day) as logged_for,
        coalesce(
            if(count_if(is_like_last) >= 3, quantile_disc(logged_for, 0.5) filter (where is_like_last), null),
            quantile_disc(logged_for, 0.5) filter (where day between last_day - 28 and last_day - 1),
            interval 24 hour
        ) as usually_logged_for
    from days
    group by last_day
)

select
    last_day,
    last_day - if(logged_for + interval 1 hour < usually_logged_for, 1, 0) as last_whole_day,
    strftime(last_day + logged_for, '%H:%M') as stops_at
from ends
