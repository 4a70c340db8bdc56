-- The twenty newest incidents that are open at `as_of`.

select
    *,
    count(*) over () as all_incidents
from variance_alerts
where resolved_on is null
order by opened_on desc, alert_id asc
limit 20
