-- Each month's ten largest gaps in the rates, in the shape of missing_rates.
-- owners: filtered

with gaps as (
    select
        last_day(daily_usage.day) as month_end,
        daily_usage.model,
        daily_usage.service_tier,
        daily_usage.above_tokens,
        daily_usage.token_class,
        daily_usage.quantity,
        contract_places.contract_line,
        contract_places.row_model,
        contract_places.row_provider,
        contract_places.row_region,
        contract_places.row_valid_from
    from daily_usage
    inner join contract_places on daily_usage.card_id = contract_places.card_id
    where daily_usage.rate_source = 'unpriced' and is_ours(daily_usage.workload, daily_usage.team)
)

select
    month_end,
    model,
    service_tier,
    above_tokens,
    contract_line,
    row_model,
    row_provider,
    row_region,
    row_valid_from,
    (
        select ledger_info.value from ledger_info
        where ledger_info.name = 'rates_header'
    ) as rates_header,
    list_sort(list(distinct token_class)) as token_classes,
    coalesce(sum(quantity) filter (where not is_fee(token_class)), 0) as tokens,
    count(*) over (partition by month_end) as all_gaps,
    row_number() over (
        partition by month_end order by sum(quantity) desc, model asc, service_tier asc, above_tokens asc
    ) as place
from gaps
group by
    month_end, model, service_tier, above_tokens, contract_line, row_model, row_provider, row_region, row_valid_from
qualify place <= 10
order by month_end, place
