-- A stand-in for an unlogged fixed prompt: the 5th percentile of opening prompts, cut to two significant digits.
-- grain: workload, model, month
-- governs: workload, model, month

with openings as (
    select
        workload,
        model,
        cast(date_trunc('month', day) as date) as month,
        opening_tokens,
        sum(streams) as streams
    from daily_openings
    group by workload, model, cast(date_trunc('month', day) as date), opening_tokens
),

ranked as (
    select
        workload,
        model,
        month,
        opening_tokens,
        20 * sum(streams) over (partition by workload, model, month order by opening_tokens)
        >= sum(streams) over (partition by workload, model, month) as reaches_a_twentieth
    from openings
),

learned as (
    select
        workload,
        model,
        month,
        min(opening_tokens) as fixed_tokens
    from ranked
    where reaches_a_twentieth
    group by workload, model, month
)

select
    workload,
    model,
    month,
    learned.fixed_tokens
from learned
anti join pruned_fixed using (workload, model, month)

union all

select
    workload,
    model,
    month,
    fixed_tokens
from pruned_fixed
