-- What each task cost each day, by version and mode.
-- refresh: day

select
    day,
    workload,
    own_version as policy_version,
    policy_mode,
    task_ref,
    bool_or(is_cost_unknown) as is_cost_unknown,
    sum(cost) as cost
from compared_calls
where task_ref is not null
group by day, workload, own_version, policy_mode, task_ref
