-- The policy that governs each workload, model and logged version: the most specific, then the last listed.
-- The guard's PolicyBook makes the same choice.
-- grain: workload, model, policy_version
-- governs: workload, model

with traffic as (
    select
        workload,
        model,
        policy_version,
        max(logged_compact_tokens) as logged_compact_tokens
    from daily_traffic
    group by workload, model, policy_version
),

signs as (
    select
        day,
        workload,
        policy_version,
        logs_mode
    from daily_traffic
    union all
    select
        day,
        workload,
        coalesce(policy_version, '') as policy_version,
        policy_mode is not null as logs_mode
    from pruned_conversations
),

-- The day on which a workload first showed that it applies a policy: by its version, or with none, by a mode.
adoptions as (
    select
        workload,
        policy_version,
        min(day) as adopted_on
    from signs
    where policy_version <> '' or logs_mode
    group by workload, policy_version
),

-- Each policy of the workload and version, whatever its model.
offers as (
    select
        traffic.*,
        policies.position,
        policies.audit_from,
        adoptions.adopted_on,
        min(adoptions.adopted_on) over (partition by traffic.workload, traffic.model, traffic.policy_version)
            as first_adopted_on,
        policies.workload is not null as names_workload,
        policies.model is not null as names_model,
        coalesce(policies.version, '') = traffic.policy_version as is_same_version,
        coalesce(covers(coalesce(aliases.model, policies.model), traffic.model), true) as covers_model
    from traffic
    inner join policies
        on coalesce(traffic.workload = policies.workload, true)
        and coalesce(policies.version = nullif(traffic.policy_version, ''), true)
    left join aliases on lower(policies.model) = aliases.alias
    left join adoptions
        on traffic.workload = adoptions.workload and coalesce(policies.version, '') = adoptions.policy_version
),

chosen as (
    select
        workload,
        model,
        policy_version,
        position,
        audit_from,
        case when is_same_version then adopted_on else first_adopted_on end as adopted_on,
        is_same_version and policy_version <> '' as names_version
    from offers
    where covers_model
    qualify row_number() over (
            partition by workload, model, policy_version
            order by names_workload desc, names_model desc, is_same_version desc, position desc
        ) = 1
),

-- A policy for any workload says nothing of which models this one may use, unless the calls name its version.
unapproved as (
    select
        workload,
        model,
        policy_version,
        case when count(audit_from) = count(*) then min(audit_from) end as audit_from,
        min(adopted_on) as adopted_on
    from offers
    group by workload, model, policy_version
    having not bool_or(covers_model) and bool_or(names_workload or (is_same_version and policy_version <> ''))
),

contracts as (
    select
        traffic.model,
        model_facts.context_window_tokens,
        model_facts.max_output_tokens,
        model_facts.counter,
        model_facts.state
    from model_facts
    left join aliases on lower(model_facts.model) = aliases.alias
    inner join traffic on covers(coalesce(aliases.model, model_facts.model), traffic.model)
    qualify row_number() over (partition by traffic.model order by model_facts.position desc) = 1
),

governed as (
    select
        traffic.workload,
        traffic.model,
        traffic.policy_version,
        chosen.position is not null as has_policy,
        coalesce(chosen.names_version, false) as names_version,
        unapproved.model is not null as is_unapproved,
        coalesce(chosen.audit_from, unapproved.audit_from) as audit_from,
        case
            when traffic.policy_version = '' and coalesce(chosen.audit_from, unapproved.audit_from) is null
                then coalesce(chosen.adopted_on, unapproved.adopted_on)
        end as adopted_on,
        policies.budget_tokens,
        policies.warn_tokens,
        policies.compact_tokens as stated_compact_tokens,
        coalesce(policies.compact_tokens, traffic.logged_compact_tokens) as compact_tokens,
        policies.stop_tokens,
        policies.fixed_tokens,
        policies.summary_tokens,
        policies.output_reserve_tokens,
        policies.mode,
        policies.enforce_percent,
        coalesce(policies.context_window_tokens, contracts.context_window_tokens) as context_window_tokens,
        contracts.max_output_tokens,
        contracts.counter,
        contracts.state
    from traffic
    left join chosen using (workload, model, policy_version)
    left join unapproved using (workload, model, policy_version)
    left join policies on chosen.position = policies.position
    left join contracts on traffic.model = contracts.model
),

limited as (
    select
        *,
        case
            when has_policy then least(budget_tokens, context_window_tokens) - coalesce(output_reserve_tokens, 0)
        end as room_tokens
    from governed
)

select
    *,
    least(stop_tokens, room_tokens) as limit_tokens,
    bool_or(has_policy or policy_version <> '') over (partition by workload) as is_compared
from limited
