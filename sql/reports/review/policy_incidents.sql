-- The six policy incidents that touched each month, open ones first.
-- owners: filtered

select
    ranked_workloads.month_end,
    alerts.*,
    count(*) over same_month as all_incidents,
    row_number() over (
        same_month order by alerts.resolved_on is not null asc, alerts.opened_on desc, alerts.alert_id asc
    ) as place
from ranked_workloads
inner join variance_alerts as alerts
    on ranked_workloads.workload = alerts.workload
    and ranked_workloads.month_end >= alerts.onset_day
    and coalesce(alerts.resolved_on >= date_trunc('month', ranked_workloads.month_end), true)
where alerts.kind = 'policy' and is_all_ours(ranked_workloads.month_end, alerts.workload)
window same_month as (partition by ranked_workloads.month_end)
qualify place <= 6
order by ranked_workloads.month_end, place
