-- How many attempts fell in each zone each day, pruned ones included. Public.
-- refresh: day
-- noqa: disable=LT09

with attempts as (
    select day, workload, team, policy_version, policy_mode, zone, basis, 1 as turns from policy_turns
    union all
    select day, workload, team, policy_version, policy_mode, zone, basis, turns from pruned_zones
)

select day, workload, team, policy_version, policy_mode, zone, basis, cast(sum(turns) as bigint) as turns
from attempts
group by day, workload, team, policy_version, policy_mode, zone, basis
