-- Each month's 200 costliest rates, with the quantity that each priced.
-- owners: filtered

select
    last_day(day) as month_end,
    model,
    service_tier,
    region,
    above_tokens,
    token_class,
    per_million,
    rate_source,
    contract_line,
    min(day) as first_day,
    max(day) as last_day,
    sum(quantity) as quantity,
    sum(cost) as cost,
    count(*) over (partition by month_end) as all_rates
from daily_usage
where in_months(day) and is_ours(workload, team) and per_million is not null
group by month_end, model, service_tier, region, above_tokens, token_class, per_million, rate_source, contract_line
qualify row_number() over (
        partition by month_end
        order by sum(cost) desc, model, service_tier, region, above_tokens, token_class, per_million, contract_line
    ) <= 200
order by
    month_end, model, service_tier, region, above_tokens, list_position(token_classes(), token_class), first_day,
    per_million, contract_line
