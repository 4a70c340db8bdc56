-- The workloads that a review may replay, with the cost that its sample stands for, and the days to draw it from:
-- the workload's busiest run of as many days as hold about `replay_most_read` calls of all workloads.
-- One that has pruned calls in the month is left out: what remains is not a fair sample of it.

with spend as (
    select *
    from daily_spend
    where day between getvariable('replay_since') and getvariable('replay_until')
),

run_length as (
    select
        cast(case
            when sum(calls) > getvariable('replay_most_read')
                then greatest(1, getvariable('replay_most_read') * count(distinct day) // sum(calls))
            else getvariable('replay_until') - getvariable('replay_since') + 1
        end as integer) as days
    from spend
),

theirs as (
    select
        workload,
        day,
        sum(calls) as calls,
        sum(pruned_calls) as pruned_calls,
        sum(cost) filter (where unpriced_tokens = 0) as cost
    from spend
    where list_contains(getvariable('replay_workloads'), workload)
    group by workload, day
),

runs as (
    select
        starts.workload,
        starts.day as first_day,
        max(theirs.day) as last_day,
        sum(theirs.calls) as calls
    from theirs as starts
    cross join run_length
    inner join theirs
        on starts.workload = theirs.workload and theirs.day between starts.day and starts.day + (run_length.days - 1)
    group by starts.workload, starts.day
    qualify row_number() over (partition by starts.workload order by sum(theirs.calls) desc, starts.day asc) = 1
)

select
    runs.workload,
    runs.first_day,
    runs.last_day,
    runs.calls as calls_in_run,
    sum(theirs.calls) as calls,
    sum(theirs.cost) as cost
from runs
inner join theirs on runs.workload = theirs.workload
group by runs.workload, runs.first_day, runs.last_day, runs.calls
having sum(theirs.pruned_calls) = 0 and sum(theirs.cost) > 0
order by runs.workload
