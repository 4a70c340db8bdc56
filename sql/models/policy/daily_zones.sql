-- How many attempts fell in each zone each day. Public.
-- refresh: day

select
    day,
    workload,
    team,
    policy_version,
    policy_mode,
    zone,
    basis,
    count(*) as turns
from policy_turns
group by day, workload, team, policy_version, policy_mode, zone, basis
