-- The policy versions under which each workload called each model each day. A blank version is "not logged".
-- refresh: day

select
    day,
    workload,
    model,
    coalesce(policy_version, '') as policy_version,
    max(compaction_threshold_tokens) as logged_compact_tokens,
    count(policy_mode) > 0 as logs_mode
from priced_calls
group by day, workload, model, coalesce(policy_version, '')
