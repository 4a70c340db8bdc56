-- Each month's ten largest gaps in the rates, in the shape of missing_rates.
-- owners: filtered

select
    last_day(day) as month_end,
    model,
    service_tier,
    above_tokens,
    contract_line,
    row_model,
    row_provider,
    row_region,
    row_valid_from,
    rates_header,
    list_sort(list(distinct token_class)) as token_classes,
    coalesce(sum(quantity) filter (where not is_fee(token_class)), 0) as tokens,
    count(*) over (partition by month_end) as all_gaps,
    row_number() over (
        partition by month_end order by sum(quantity) desc, model asc, service_tier asc, above_tokens asc
    ) as place
from rate_gaps
where rate_source = 'unpriced' and is_ours(workload, team)
group by
    month_end, model, service_tier, above_tokens, contract_line, row_model, row_provider, row_region, row_valid_from,
    rates_header
qualify place <= 10
order by month_end, place
