-- Every kind of incident in one shape. Public through variance_alerts.
-- grain: incident_key, opened_on

with episodes as (
    select
        'bias' as kind,
        *
    from bias_diagnoses
    union all by name
    select
        'coverage' as kind,
        *
    from coverage_episodes
    union all by name
    select
        'silence' as kind,
        *
    from silence_episodes
    union all by name
    select
        'bill' as kind,
        *
    from bill_episodes
    union all by name
    select
        'overrun' as kind,
        *
    from overrun_episodes
    union all by name
    select
        'spike' as kind,
        *
    from spike_episodes
    union all by name
    select
        'policy' as kind,
        *
    from policy_episodes
)

select
    kind,
    workload,
    team,
    model,
    estimator,
    direction,
    baseline,
    onset_day,
    opened_on,
    resolved_on,
    bias,
    p95_error,
    mean_error_tokens,
    coverage,
    calls,
    shape,
    changed_at_onset,
    provider,
    amount,
    currency,
    md5(concat(
        kind, chr(31), workload, chr(31), model, chr(31), estimator, chr(31), direction, provider, month_end, team,
        case when kind = 'policy' then shape end
    )) as incident_key,
    -- An open silence ends where it would open: the next one, after more data, is another incident.
    coalesce(resolved_on - 1, case when kind = 'silence' then onset_day else date '9999-12-31' end) as last_day
from episodes
