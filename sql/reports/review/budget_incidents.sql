-- The overruns and spikes that began in each month: at most six, the open and the largest first.
-- owners: filtered
-- noqa: disable=AM04

select
    *,
    last_day(onset_day) as month_end,
    count(*) over (partition by month_end) as all_incidents,
    row_number() over (partition by month_end order by resolved_on is not null asc, amount desc, alert_id asc) as place
from variance_alerts
where
    kind in ('overrun', 'spike') and in_months(onset_day)
    and (is_page_owner('team', team) or is_all_ours(onset_day, workload))
qualify place <= 6
order by month_end, place
