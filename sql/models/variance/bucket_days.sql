-- The bucket of each day. A day with too few conversations is pooled with the next ones, over at most 7 days.
-- grain: workload, model, estimator, day

with recursive arrivals as (
    select
        workload,
        model,
        estimator,
        day,
        previous_day,
        count(*) as units
    from conversation_errors
    group by all
),

-- For a bucket that began on first_day: how many different conversations it has by each later day.
growth as (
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
    from arrivals
    cross join range(7) as offsets (days)
    group by arrivals.workload, arrivals.model, arrivals.estimator, first_day, arrivals.day
),

days as (
    select
        workload,
        model,
        estimator,
        day,
        lag(day) over group_days is null as is_first,
        lead(day) over group_days as next_day
    from growth
    where day = first_day
    window group_days as (partition by workload, model, estimator order by day)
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
        starts.is_first,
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
    where is_first
    union all
    select candidates.*
    from buckets
    inner join candidates
        on buckets.workload = candidates.workload
        and buckets.model = candidates.model
        and buckets.estimator = candidates.estimator
        and buckets.next_day = candidates.first_day
)

select
    buckets.workload,
    buckets.model,
    buckets.estimator,
    buckets.first_day + cast(offsets.days as integer) as day,
    buckets.first_day,
    buckets.last_day
from buckets
cross join range(7) as offsets (days)
where offsets.days <= buckets.last_day - buckets.first_day
