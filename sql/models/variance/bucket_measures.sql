-- What each bucket's conversations add up to, how far they differ, and its worst errors.
-- refresh: span of bucket_spans

with units as (
    select
        bucket_days.workload,
        bucket_days.model,
        bucket_days.estimator,
        bucket_days.first_day,
        bucket_days.last_day,
        sum(conversation_errors.calls) as calls,
        sum(conversation_errors.estimated_tokens) as estimated_tokens,
        sum(conversation_errors.actual_tokens) as actual_tokens
    from conversation_errors
    inner join bucket_days
        on conversation_errors.workload = bucket_days.workload
        and conversation_errors.model = bucket_days.model
        and conversation_errors.estimator = bucket_days.estimator
        and conversation_errors.day = bucket_days.day
    group by
        bucket_days.workload, bucket_days.model, bucket_days.estimator, bucket_days.first_day, bucket_days.last_day,
        conversation_errors.conversation_ref, conversation_errors.lone_call_id
),

totals as (
    select
        workload,
        model,
        estimator,
        first_day,
        last_day,
        count(*) as conversations,
        cast(sum(calls) as bigint) as calls,
        cast(sum(estimated_tokens) as bigint) as estimated_tokens,
        cast(sum(actual_tokens) as bigint) as actual_tokens
    from units
    group by all
),

-- The jackknife: how far the ratio moves when each conversation in turn is left out.
spreads as (
    select
        units.workload,
        units.model,
        units.estimator,
        units.first_day,
        var_pop(
            (totals.actual_tokens - units.actual_tokens) / nullif(totals.estimated_tokens - units.estimated_tokens, 0)
        ) as spread
    from units
    inner join totals
        on units.workload = totals.workload
        and units.model = totals.model
        and units.estimator = totals.estimator
        and units.first_day = totals.first_day
    group by all
),

tails as (
    select
        bucket_days.workload,
        bucket_days.model,
        bucket_days.estimator,
        bucket_days.first_day,
        quantile_disc(abs(estimate_errors.error_tokens) / estimate_errors.estimated_tokens, 0.95) as p95_error
    from estimate_errors
    inner join bucket_days
        on estimate_errors.workload = bucket_days.workload
        and estimate_errors.model = bucket_days.model
        and estimate_errors.estimator = bucket_days.estimator
        and estimate_errors.day = bucket_days.day
    group by all
)

select
    totals.*,
    spreads.spread,
    tails.p95_error
from totals
inner join spreads
    on totals.workload = spreads.workload
    and totals.model = spreads.model
    and totals.estimator = spreads.estimator
    and totals.first_day = spreads.first_day
inner join tails
    on totals.workload = tails.workload
    and totals.model = tails.model
    and totals.estimator = tails.estimator
    and totals.first_day = tails.first_day
