-- The policy that governs each workload, model and logged version: the most specific, then the last listed.
-- grain: workload, model, policy_version

with traffic as (
    select
        workload,
        model,
        coalesce(policy_version, '') as policy_version,
        max(compaction_threshold_tokens) as logged_compact_tokens
    from priced_calls
    group by workload, model, coalesce(policy_version, '')
)

select
    traffic.workload,
    traffic.model,
    traffic.policy_version,
    policies.budget_tokens,
    policies.warn_tokens,
    coalesce(policies.compact_tokens, traffic.logged_compact_tokens) as compact_tokens,
    policies.stop_tokens,
    policies.fixed_tokens,
    policies.summary_tokens,
    policies.context_window_tokens
from traffic
left join policies
    on coalesce(traffic.workload = policies.workload, true)
    and coalesce(lower(policies.model) in (lower(traffic.model), undated(traffic.model)), true)
    and coalesce(policies.version = nullif(traffic.policy_version, ''), true)
qualify row_number() over (
        partition by traffic.workload, traffic.model, traffic.policy_version
        order by
            policies.workload is null asc,
            policies.model is null asc,
            policies.version is distinct from nullif(traffic.policy_version, '') asc,
            policies.position desc
    ) = 1
