-- One row per incident, as things stood at `as_of`. Public.
-- store: view

select
    incidents.alert_id,
    incidents.kind,
    incidents.workload,
    incidents.model,
    incidents.estimator,
    incidents.direction,
    incidents.onset_day,
    incidents.opened_on,
    case when incidents.resolved_on <= clock.as_of_day then incidents.resolved_on end as resolved_on,
    incidents.bias,
    incidents.p95_error,
    incidents.mean_error_tokens,
    incidents.coverage,
    incidents.calls,
    incidents.shape,
    incidents.changed_at_onset,
    incidents.baseline,
    incidents.provider,
    incidents.amount,
    incidents.currency,
    incidents.team
from incidents
cross join clock
where incidents.opened_on <= clock.as_of_day
