-- The days on which a workload spent far more than it usually does on that weekday.
-- A month with none has a blank row, so that it is not searched again.
-- refresh: span of spend_spans

with span_days as (
    select
        month,
        cast(unnest(generate_series(first_day, last_day, interval 1 day)) as date) as day
    from spend_spans
),

calendar as (
    select
        span_days.month,
        owner_days.name,
        cast(unnest(generate_series(min(owner_days.day), max(owner_days.day), interval 1 day)) as date) as day
    from span_days
    inner join owner_days on span_days.day = owner_days.day
    where owner_days.scope = 'workload'
    group by span_days.month, owner_days.name
    having
        count(*) > 10
        and max(owner_days.cost) filter (where owner_days.day >= span_days.month)
        >= (select settings.spike_amount from settings)
),

days as (
    select
        calendar.*,
        owner_days.cost,
        -- Unknown is not zero: a day that had no rates is no measure of the usual.
        if(owner_days.day is null, 0, cast(owner_days.cost as double)) as spend
    from calendar
    left join owner_days
        on owner_days.scope = 'workload' and calendar.name = owner_days.name and calendar.day = owner_days.day
),

earlier as (
    select
        *,
        lag(spend, 7) over in_time as a,
        lag(spend, 14) over in_time as b,
        lag(spend, 21) over in_time as c,
        lag(spend, 28) over in_time as d
    from days
    window in_time as (partition by month, name order by day)
),

compared as (
    select
        * exclude (a, b, c, d),
        -- The median: of four, the mean of the middle two. It is written out because list_median is slow.
        coalesce((a + b + c + d - least(a, b, c, d) - greatest(a, b, c, d)) / 2, list_median([a, b, c, d])) as usual
    from earlier
),

judged as (
    select
        *,
        sum(sign(spend)) over four_weeks as busy_days,
        count(usual) over four_weeks as days_compared,
        avg(abs(spend - usual)) over four_weeks as usual_miss,
        avg(spend) over four_weeks as average_day
    from compared
    window four_weeks as (partition by month, name order by day rows between 28 preceding and 1 preceding)
),

spikes as (
    select judged.*
    from judged
    cross join settings
    where
        judged.day >= judged.month and judged.busy_days >= 10 and judged.days_compared >= 7
        and judged.spend >= settings.spike_ratio * round(judged.usual, 9)
        and judged.spend - judged.usual >= greatest(
            -- A short history says less of how far a day can stray.
            (7 + 49 / judged.days_compared) * judged.usual_miss, judged.average_day, settings.spike_amount
        )
)

select
    spend_spans.*,
    spikes.name,
    spikes.day,
    spikes.cost,
    cast(spikes.usual as decimal(38, 6)) as usual_cost
from spend_spans
left join spikes on spend_spans.month = spikes.month
