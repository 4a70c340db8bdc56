-- The turns with the incident's finding on each of the last eight days.

select
    incident.last_day - cast(offsets.days as integer) as day,
    cast(coalesce(sum(findings.turns), 0) as bigint) as turns,
    min(min(findings.basis)) over () as basis
from incident
cross join range(8) as offsets (days)
left join daily_findings as findings
    on incident.workload = findings.workload
    and incident.shape = findings.finding
    and findings.is_serious
    and incident.last_day - cast(offsets.days as integer) = findings.day
group by incident.last_day, offsets.days
order by offsets.days desc
