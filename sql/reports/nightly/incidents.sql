-- The twenty newest incidents that are open at `as_of`.

select
    alert_id,
    kind,
    workload,
    team,
    model,
    estimator,
    onset_day,
    opened_on,
    resolved_on,
    bias,
    coverage,
    shape,
    changed_at_onset,
    provider,
    amount,
    currency,
    count(*) over () as all_incidents
from variance_alerts
where resolved_on is null
order by opened_on desc, alert_id asc
limit 20
