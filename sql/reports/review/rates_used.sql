-- Each month's 200 costliest rates, with the quantity that each priced.
-- owners: filtered
-- noqa: disable=RF02

with quoted as (
    select
        card_id,
        token_class,
        quoted_per_million,
        quoted_currency
    from card_rates
)

select
    last_day(day) as month_end,
    model,
    service_tier,
    region,
    above_tokens,
    token_class,
    quoted_per_million,
    quoted_currency,
    rate_source,
    contract_line,
    min(day) as first_day,
    max(day) as last_day,
    sum(quantity) as quantity,
    sum(cost) as cost,
    count(*) over (partition by month_end) as all_rates
from daily_usage
inner join quoted using (card_id, token_class)
where in_months(day) and is_ours(workload, team)
group by
    month_end, model, service_tier, region, above_tokens, token_class, quoted_per_million, quoted_currency, rate_source,
    contract_line
qualify row_number() over (
        partition by month_end
        order by
            -sum(cost), model, service_tier, region, above_tokens, token_class, quoted_per_million, contract_line
    ) <= 200
order by
    month_end, model, service_tier, region, above_tokens, list_position(token_classes(), token_class), first_day,
    quoted_per_million, contract_line
