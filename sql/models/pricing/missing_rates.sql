-- What rates.csv lacks: usage that is unpriced, or that took a list price. Public.
-- Either `contract_line` has blank cells to fill in, or the `row_` columns describe a row to add.
-- store: view
-- noqa: disable=RF02

with gaps as (
    select
        daily_usage.* exclude (contract_line),
        contract_places.* exclude (card_id)
    from daily_usage
    inner join contract_places on daily_usage.card_id = contract_places.card_id
    where daily_usage.rate_source <> 'contract'
)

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
    (
        select ledger_info.value from ledger_info
        where ledger_info.name = 'rates_header'
    ) as rates_header
from gaps
group by
    model, provider, service_tier, region, above_tokens, rate_source, has_contract, contract_line, row_model,
    row_provider, row_region, row_valid_from
