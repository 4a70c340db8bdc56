-- The 28 days up to `as_of`, by day and workload. `cost_by_now` counts each day only up to the time of day that the
-- last one has reached, so that half a day is compared with half days.

with now as (
    select
        as_of,
        as_of_day,
        case
            when cast(least(as_of, data_ends_at) as date) = as_of_day
                then cast(cast(least(as_of, data_ends_at) as timestamp) as time)
        end as reached_time
    from clock
)

select
    calls.day,
    now.as_of_day - calls.day as days_ago,
    now.reached_time,
    calls.workload,
    count(*) as calls,
    sum(calls.cost) as cost,
    sum(calls.cost) filter (
        where coalesce(cast(cast(calls.event_time as timestamp) as time) <= now.reached_time, true)
    ) as cost_by_now,
    sum(calls.cost) filter (where calls.cache_read_tokens is null) as cost_assumed_uncached,
    coalesce(bool_or(calls.rate_source like '%list'), false) as has_list_prices,
    sum(calls.unpriced_tokens) as unpriced_tokens
from calls
inner join now on calls.day > now.as_of_day - 28 and calls.event_time <= now.as_of
group by all
