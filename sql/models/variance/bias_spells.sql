-- Each spell of bias with its last breach, and the days that its diagnosis looks at.
-- grain: workload, model, estimator, opened_on

with breaches as (
    select
        bias_episodes.workload,
        bias_episodes.model,
        bias_episodes.estimator,
        bias_episodes.direction,
        bias_episodes.baseline,
        bias_episodes.onset_day,
        bias_episodes.opened_on,
        bias_episodes.resolved_on,
        md5(concat_ws(
            chr(31), bias_episodes.workload, bias_episodes.model, bias_episodes.estimator, bias_episodes.opened_on
        )) as spell,
        max(variance_buckets.last_day) as last_breach_day
    from bias_episodes
    inner join variance_buckets
        on bias_episodes.workload = variance_buckets.workload
        and bias_episodes.model = variance_buckets.model
        and bias_episodes.estimator = variance_buckets.estimator
        and bias_episodes.direction = variance_buckets.verdict
    where variance_buckets.last_day between bias_episodes.opened_on and coalesce(bias_episodes.resolved_on, 'infinity')
    group by all
),

smallest_fixed as (
    select
        workload,
        model,
        min(fixed_tokens) as fixed_tokens
    from learned_fixed
    group by all
)

select
    breaches.*,
    smallest_fixed.fixed_tokens,
    breaches.onset_day - 15 as first_day,
    greatest(breaches.last_breach_day, breaches.opened_on) as last_day
from breaches
left join smallest_fixed on breaches.workload = smallest_fixed.workload and breaches.model = smallest_fixed.model
