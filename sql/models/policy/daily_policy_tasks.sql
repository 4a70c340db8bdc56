-- What each task cost each day, by version and mode.
-- refresh: day

select
    day,
    workload,
    policy_version,
    policy_mode,
    task_ref,
    coalesce(bool_or(unpriced_tokens > 0), false) as is_unpriced,
    sum(cost) as cost
from priced_calls
where
    task_ref is not null
    and workload in (select compared_workloads.workload from compared_workloads)
group by day, workload, policy_version, policy_mode, task_ref
