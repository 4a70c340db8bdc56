-- The days on which a workload spent far more than it usually does on that weekday.
-- grain: name, day

with calendar as (
    select
        owner_days.name,
        cast(unnest(generate_series(min(owner_days.day), max(owner_days.day), interval 1 day)) as date) as day
    from owner_days
    where owner_days.scope = 'workload'
    group by owner_days.name
),

days as (
    select
        calendar.name,
        calendar.day,
        coalesce(owner_days.cost, 0) as cost,
        cast(coalesce(owner_days.cost, 0) as double) as spend,
        -- Unknown is not zero: a day that had no rates is no measure of the usual.
        owner_days.unpriced_tokens > 0 and owner_days.cost is null as is_unpriced
    from calendar
    left join owner_days
        on owner_days.scope = 'workload' and calendar.name is not distinct from owner_days.name
        and calendar.day = owner_days.day
),

compared as (
    select
        *,
        median(spend) filter (where is_unpriced is not true)
            over (partition by name, isodow(day) order by day rows between 4 preceding and 1 preceding) as usual
    from days
),

judged as (
    select
        *,
        count(*) filter (where spend > 0) over four_weeks as busy_days,
        count(usual) over four_weeks as days_compared,
        avg(abs(spend - usual)) over four_weeks as usual_miss,
        avg(spend) over four_weeks as average_day
    from compared
    window four_weeks as (partition by name order by day rows between 28 preceding and 1 preceding)
)

select
    judged.name,
    judged.day,
    judged.cost,
    cast(judged.usual as decimal(38, 6)) as usual_cost
from judged
cross join settings
where
    judged.busy_days >= 10 and judged.days_compared >= 7
    and judged.spend >= settings.spike_ratio * judged.usual
    and judged.spend - judged.usual >= greatest(
        -- A short history says less of how far a day can stray.
        (7 + 49 / judged.days_compared) * judged.usual_miss, judged.average_day, settings.spike_amount
    )
