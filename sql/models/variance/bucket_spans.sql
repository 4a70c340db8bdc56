-- The days of each bucket. A day with too few conversations is pooled with the next ones, over at most 7 days.
-- grain: workload, model, estimator, first_day

-- For a bucket that began on first_day: how many different conversations it has by each later day.
with recursive growth as (
    select
        arrivals.workload,
        arrivals.model,
        arrivals.estimator,
        arrivals.day - cast(offsets.days as integer) as first_day,
        arrivals.day,
        sum(sum(arrivals.units) filter (
            where arrivals.previous_day is null or arrivals.previous_day < first_day
        )) over (partition by arrivals.workload, arrivals.model, arrivals.estimator, first_day order by arrivals.day)
            as units
    from daily_arrivals as arrivals
    cross join range(7) as offsets (days)
    group by arrivals.workload, arrivals.model, arrivals.estimator, first_day, arrivals.day
),

days as (
    select
        growth.workload,
        growth.model,
        growth.estimator,
        growth.day,
        -- A day with enough conversations of its own ends whichever bucket it is in.
        coalesce(lag(growth.units) over group_days >= settings.min_conversations, true) as is_sure_start,
        lead(growth.day) over group_days as next_day
    from growth
    cross join settings
    where growth.day = growth.first_day
    window group_days as (partition by growth.workload, growth.model, growth.estimator order by growth.day)
),

spans as (
    select
        growth.workload,
        growth.model,
        growth.estimator,
        growth.first_day,
        coalesce(min(growth.day) filter (where growth.units >= settings.min_conversations), max(growth.day)) as last_day
    from growth
    cross join settings
    group by all
),

candidates as materialized (
    select
        spans.*,
        starts.is_sure_start,
        ends.next_day
    from spans
    inner join days as starts
        on (spans.workload, spans.model, spans.estimator, spans.first_day)
        = (starts.workload, starts.model, starts.estimator, starts.day)
    inner join days as ends
        on (spans.workload, spans.model, spans.estimator, spans.last_day)
        = (ends.workload, ends.model, ends.estimator, ends.day)
),

-- Each bucket starts on the first day with data after the one before it.
buckets as (
    select * from candidates
    where is_sure_start
    union all
    select candidates.*
    from buckets
    inner join candidates
        on buckets.workload = candidates.workload
        and buckets.model = candidates.model
        and buckets.estimator = candidates.estimator
        and buckets.next_day = candidates.first_day
    where not candidates.is_sure_start
)

select
    workload,
    model,
    estimator,
    first_day,
    last_day
from buckets
