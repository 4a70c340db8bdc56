-- The incidents that touched each month: bias first, and of those the open and the largest.
-- owners: filtered

with months as (
    select distinct month_end from ranked_workloads
)

select
    months.month_end,
    alerts.alert_id,
    alerts.kind,
    alerts.workload,
    alerts.model,
    alerts.estimator,
    alerts.onset_day,
    alerts.opened_on,
    alerts.resolved_on,
    alerts.bias,
    alerts.coverage,
    alerts.shape,
    alerts.changed_at_onset,
    count(*) over (partition by months.month_end) as all_incidents,
    count(*) filter (where alerts.kind = 'bias') over (partition by months.month_end) as bias_incidents,
    row_number() over (
        partition by months.month_end
        order by alerts.kind asc, alerts.resolved_on is not null asc, abs(alerts.bias) desc, alerts.alert_id asc
    ) as place
from months
inner join variance_alerts as alerts
    on months.month_end >= alerts.onset_day
    and coalesce(alerts.resolved_on >= date_trunc('month', months.month_end), true)
-- The bill and the budget have sections of their own.
where alerts.kind in ('bias', 'coverage', 'silence') and is_all_ours(months.month_end, alerts.workload)
qualify place <= 12
order by months.month_end, place
