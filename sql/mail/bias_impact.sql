-- Calls that the estimate put on the wrong side of a threshold, and what the misjudged tokens cost.

with affected as (
    select
        estimate_errors.*,
        incident.is_over,
        incident.last_breach_day - incident.onset_day + 1 as days
    from estimate_errors
    inner join incident
        on estimate_errors.workload = incident.workload
        and estimate_errors.model = incident.model
        and estimate_errors.estimator = incident.estimator
    where estimate_errors.day between incident.onset_day and incident.last_breach_day
),

-- An unpriced part would make the call's average rate too low, so such a call counts as unpriced.
input_costs as (
    select
        cast(priced_calls.call_id as varchar) as call_id,
        cast(priced_calls.cost - priced_calls.output_cost - priced_calls.fee_cost as decimal(24, 12)) as input_cost
    from priced_calls
    inner join incident on priced_calls.workload = incident.workload and priced_calls.model = incident.model
    where priced_calls.day between incident.onset_day and incident.last_breach_day and priced_calls.unpriced_tokens = 0
),

with_limits as (
    select
        affected.days,
        call_policies.warn_tokens,
        coalesce(affected.compaction_threshold_tokens, call_policies.compact_tokens) as compact_tokens,
        call_policies.stop_tokens,
        call_policies.budget_tokens,
        input_costs.input_cost * cast(affected.error_tokens / affected.actual_tokens as decimal(24, 12)) as error_cost,
        -- A threshold above the lower count and within the higher was misjudged in the incident's direction.
        case when affected.is_over then affected.estimated_tokens else affected.actual_tokens end + 1 as from_tokens,
        case when affected.is_over then affected.actual_tokens else affected.estimated_tokens end as to_tokens
    from affected
    left join input_costs on affected.call_id = input_costs.call_id
    left join call_policies
        on affected.workload = call_policies.workload
        and affected.model = call_policies.model
        and coalesce(affected.policy_version, '') = call_policies.policy_version
),

judged as (
    select
        days,
        error_cost,
        coalesce(warn_tokens, compact_tokens, stop_tokens, budget_tokens) is not null as has_threshold,
        warn_tokens between from_tokens and to_tokens as at_warn,
        compact_tokens between from_tokens and to_tokens as at_compact,
        stop_tokens between from_tokens and to_tokens as at_stop,
        budget_tokens between from_tokens and to_tokens as at_budget
    from with_limits
)

select
    days,
    count(*) as calls,
    count(*) filter (where has_threshold) as calls_with_a_threshold,
    count(*) filter (where at_warn or at_compact or at_stop or at_budget) as misjudged_calls,
    count(*) filter (where at_warn) as warn,
    count(*) filter (where at_compact) as compact,
    count(*) filter (where at_stop) as stop,
    count(*) filter (where at_budget) as budget,
    count(*) filter (where error_cost is null) as unpriced_calls,
    sum(error_cost) as unforecast_cost
from judged
group by days
