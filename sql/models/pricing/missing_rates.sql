-- What rates.csv lacks: usage that is unpriced, or that took a list price. Public.
-- Either `contract_line` has blank cells to fill in, or the `row_` columns describe a row to add.
-- store: view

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
    cast(coalesce(sum(quantity) filter (where not is_fee(token_class)), 0) as bigint) as tokens,
    sum(cost) as cost,
    has_contract,
    contract_line,
    row_model,
    row_provider,
    row_region,
    row_valid_from,
    rates_header
from rate_gaps
group by
    model, provider, service_tier, region, above_tokens, rate_source, has_contract, contract_line, row_model,
    row_provider, row_region, row_valid_from, rates_header
