-- The rows that rates.csv lacks: usage that is unpriced, or that took a list price. Public.
-- store: view

with gaps as (
    select
        model,
        provider,
        service_tier,
        region,
        above_tokens,
        rate_source,
        min(day) as first_day,
        max(day) as last_day,
        list_sort(list(distinct token_class)) as token_classes,
        cast(coalesce(sum(quantity) filter (where token_class not in ('web_search', 'request')), 0) as bigint) as tokens,
        sum(cost) as cost
    from daily_usage
    where rate_source <> 'contract'
    group by model, provider, service_tier, region, above_tokens, rate_source
)

select
    gaps.*,
    undated(gaps.model) in (select undated(contract_rates.model) from contract_rates) as has_contract
from gaps
