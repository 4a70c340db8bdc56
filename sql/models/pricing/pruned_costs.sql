-- What each total of pruned calls costs, in the terms of priced_calls.
-- grain: total_id
-- governs: day

with summed as (
    select
        pruned_cards.total_id,
        pruned_totals.day,
        pruned_cards.model,
        pruned_cards.provider,
        pruned_totals.calls > pruned_totals.calls_without_usage as has_actual,
        bool_or(pruned_usage.source = 'contract') as uses_contract,
        bool_or(pruned_usage.source = 'list') as uses_list,
        coalesce(sum(pruned_usage.quantity) filter (
            where pruned_usage.cost is null and not is_fee(pruned_usage.token_class)
        ), 0) as unpriced_tokens,
        sum(pruned_usage.cost) as cost,
        sum(pruned_usage.cost) filter (
            where pruned_usage.token_class in ('output', 'reasoning', 'audio_output', 'image_output')
        )
            as output_cost,
        sum(pruned_usage.cost) filter (where is_fee(pruned_usage.token_class) or pruned_usage.token_class = 'tool')
            as fee_cost
    from pruned_cards
    inner join pruned_totals on pruned_cards.total_id = pruned_totals.total_id
    left join pruned_usage on pruned_cards.total_id = pruned_usage.total_id
    group by all
)

select
    total_id,
    day,
    model,
    provider,
    unpriced_tokens,
    rate_source(has_actual, uses_contract, uses_list, unpriced_tokens) as rate_source,
    case when rate_source <> 'unpriced' then coalesce(cost, 0) end as cost,
    case when rate_source <> 'unpriced' then coalesce(output_cost, 0) end as output_cost,
    case when rate_source <> 'unpriced' then coalesce(fee_cost, 0) end as fee_cost
from summed
