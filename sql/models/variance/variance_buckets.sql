-- Estimator bias per bucket, with its 95% jackknife interval and a verdict. Public.
-- grain: workload, model, estimator, first_day

with measured as (
    select
        totals.*,
        totals.actual_tokens / totals.estimated_tokens - 1 as bias,
        case
            when totals.conversations >= settings.min_conversations
                then student_t(totals.conversations - 1) * sqrt((totals.conversations - 1) * totals.spread)
        end as margin,
        coalesce((
            -- The most specific baseline, then the last listed.
            select
                arg_max(baselines.bias, (
                    baselines.workload is not null, baselines.model is not null, baselines.estimator is not null,
                    baselines.position
                ))
            from baselines
            where
                coalesce(baselines.workload = totals.workload, true)
                and coalesce(lower(baselines.model) in (lower(totals.model), undated(totals.model)), true)
                and coalesce(baselines.estimator = totals.estimator, true)
        ), 0) as baseline,
        settings.tolerance
    from bucket_measures as totals
    cross join settings
)

-- Float sums differ in their last bits from run to run; rounding makes the ledger repeatable.
select
    workload,
    model,
    estimator,
    first_day,
    last_day,
    conversations,
    calls,
    estimated_tokens,
    actual_tokens,
    round(bias, 9) as bias,
    round(bias - margin, 9) as bias_low,
    round(bias + margin, 9) as bias_high,
    p95_error,
    baseline,
    tolerance,
    case
        when margin is null then 'not_enough_data'
        when round(bias - margin - baseline, 9) > tolerance then 'over'
        when round(bias + margin - baseline, 9) < -tolerance then 'under'
        else 'no_breach'
    end as verdict
from measured

union all

select
    workload,
    model,
    estimator,
    first_day,
    last_day,
    conversations,
    calls,
    estimated_tokens,
    actual_tokens,
    bias,
    bias_low,
    bias_high,
    p95_error,
    baseline,
    tolerance,
    verdict
from pruned_buckets
