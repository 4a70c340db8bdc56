-- Overcharges, as runs of a month's days on which one class of one model was billed at one wrong rate. Public.
-- noqa: disable=RF02

with overcharges as (
    select
        *,
        -- A converted rate moves every day, and that starts no new run.
        if(exchange.is_used, null, round((billed_cost - amount) * 1000000 / tokens, 4)) as contracted,
        day - cast(
            sum(day - first_day + 1) over (
                partition by provider, model, service_tier, token_class, contracted, reason order by day
            ) as integer
        ) as run
    from bill_causes
    cross join (select count(*) > 0 as is_used from exchange_rates) as exchange
    where cause = 'rate' and amount > 0 and tokens > 0
)

select
    min(first_day) as first_day,
    max(day) as last_day,
    provider,
    model,
    service_tier,
    token_class,
    cast(sum(tokens) as bigint) as tokens,
    cast(divide_money(sum(billed_cost - amount) * 1000000, sum(tokens)) as decimal(24, 6)) as contracted_per_million,
    cast(divide_money(sum(billed_cost) * 1000000, sum(tokens)) as decimal(24, 6)) as billed_per_million,
    sum(amount) as amount,
    if(bool_or(uses_list), 'list', 'contract') as rate_source,
    reason
from overcharges
group by
    provider, model, service_tier, token_class, contracted, reason, run, last_day(day),
    round(billed_cost / (billed_cost - amount), 2)
