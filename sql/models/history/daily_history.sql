-- The history allocation summed per day, pruned calls included. Public.
-- refresh: day
-- noqa: disable=LT09, RF02

-- Pruned calls keep their split. Where a rate has changed since, its parts move in proportion.
with rescaled as (
    select
        pruned_totals.*,
        pruned_costs.model,
        pruned_costs.cost,
        pruned_costs.output_cost,
        pruned_costs.cost - pruned_costs.output_cost - pruned_costs.fee_cost as input_cost_now
    from pruned_totals
    inner join pruned_costs using (total_id, day)
    where call_kind = 'turn' and calls > calls_without_usage
),

pruned as (
    select
        * exclude (fixed_cost, history_cost, unattributed_cost, attachment_cost, tool_result_cost, cache_miss_cost),
        coalesce(rescale(fixed_cost, input_cost, input_cost_now), cost * 0) as fixed_cost,
        coalesce(rescale(history_cost, input_cost, input_cost_now), cost * 0) as history_cost,
        rescale(attachment_cost, input_cost, input_cost_now) as attachment_cost,
        rescale(tool_result_cost, input_cost, input_cost_now) as tool_result_cost,
        rescale(cache_miss_cost, input_cost, input_cost_now) as cache_miss_cost,
        -- What had no rate when it was pruned has no split to keep.
        coalesce(rescale(unattributed_cost, input_cost, input_cost_now), input_cost_now) as unattributed_cost
    from rescaled
),

entries as (
    select
        1 as calls, turn_number is not null as has_turn_number, conversation_ref is not null as has_conversation, day,
        workload, team, model, basis, fixed_source, cache_miss_cause, input_tokens, fixed_tokens, history_tokens,
        unattributed_tokens, new_tokens, attachment_tokens, tool_result_tokens, cache_miss_tokens, fixed_cost,
        history_cost, unattributed_cost, attachment_cost, tool_result_cost, cache_miss_cost, output_cost, new_cost
    from turn_allocations
    union all
    select
        calls, has_turn_number, has_conversation, day, workload, team, model, basis, fixed_source, cache_miss_cause,
        input_tokens, fixed_tokens, history_tokens, unattributed_tokens, new_tokens, attachment_tokens,
        tool_result_tokens, cache_miss_tokens, fixed_cost, history_cost, unattributed_cost, attachment_cost,
        tool_result_cost, cache_miss_cost, output_cost,
        cost - output_cost - fixed_cost - history_cost - unattributed_cost as new_cost
    from pruned
)

select
    day,
    workload,
    team,
    model,
    basis,
    fixed_source,
    has_turn_number,
    has_conversation,
    cache_miss_cause,
    cast(sum(calls) as bigint) as calls,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(fixed_tokens) as bigint) as fixed_tokens,
    cast(sum(history_tokens) as bigint) as history_tokens,
    cast(sum(unattributed_tokens) as bigint) as unattributed_tokens,
    cast(sum(new_tokens) as bigint) as new_tokens,
    cast(sum(attachment_tokens) as bigint) as attachment_tokens,
    cast(sum(tool_result_tokens) as bigint) as tool_result_tokens,
    cast(sum(cache_miss_tokens) as bigint) as cache_miss_tokens,
    sum(fixed_cost) as fixed_cost,
    sum(history_cost) as history_cost,
    sum(unattributed_cost) as unattributed_cost,
    sum(attachment_cost) as attachment_cost,
    sum(tool_result_cost) as tool_result_cost,
    sum(cache_miss_cost) as cache_miss_cost,
    sum(new_cost) as new_cost,
    sum(output_cost) as output_cost,
    cast(coalesce(sum(calls) filter (where cache_miss_cause is not null and cache_miss_cost is null), 0) as bigint)
        as unpriced_misses
from entries
group by day, workload, team, model, basis, fixed_source, has_turn_number, has_conversation, cache_miss_cause
