-- Each spell of bias with its size and its shape.
-- store: scratch

-- From the buckets, which outlive pruned calls.
with sizes as (
    select
        breaches.spell,
        cast(sum(variance_buckets.calls) as bigint) as calls,
        sum(variance_buckets.estimated_tokens) as estimated_tokens,
        sum(variance_buckets.actual_tokens - variance_buckets.estimated_tokens) as error_tokens,
        max(variance_buckets.p95_error) as worst_p95_error
    from bias_spells as breaches
    inner join variance_buckets using (workload, model, estimator)
    where variance_buckets.first_day between breaches.onset_day and breaches.last_breach_day
    group by breaches.spell
)

select
    breaches.workload,
    breaches.model,
    breaches.estimator,
    breaches.direction,
    breaches.baseline,
    breaches.onset_day,
    breaches.opened_on,
    breaches.resolved_on,
    sizes.calls,
    round(sizes.error_tokens / sizes.estimated_tokens, 9) as bias,
    coalesce(breaches.p95_error, sizes.worst_p95_error) as p95_error,
    round(sizes.error_tokens / sizes.calls, 3) as mean_error_tokens,
    breaches.shape,
    breaches.changed_at_onset
from bias_shapes as breaches
inner join sizes on breaches.spell = sizes.spell
