-- How many turns had each finding each day.
-- refresh: day

select
    day,
    workload,
    team,
    finding,
    is_serious,
    basis,
    count(*) as turns
from policy_findings
group by day, workload, team, finding, is_serious, basis
