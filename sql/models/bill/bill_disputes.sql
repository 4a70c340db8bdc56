-- Overcharges, as runs of a month's days on which one class of one model was billed at one wrong rate. Public.
-- noqa: disable=RF02

with converted as (
    select
        bill_causes.*,
        settings.currency,
        settings.rates_currency,
        if(min(billed_lines.currency) = max(billed_lines.currency), min(billed_lines.currency), null) as sole_currency,
        sum(billed_lines.bill_amount) / sum(billed_lines.amount) as per_unit
    from bill_causes
    cross join settings
    left join bill_models on bill_causes.provider = bill_models.provider and bill_causes.model = bill_models.model
    left join billed_lines
        on bill_causes.provider = billed_lines.provider and bill_causes.day = billed_lines.day
        and billed_lines.report = 'cost' and billed_lines.charge = 'tokens'
        and coalesce(bill_models.model_key = billed_lines.model_key, true)
        and coalesce(bill_causes.service_tier = billed_lines.tier, true)
        and coalesce(bill_causes.token_class = billed_lines.token_class, true)
    where bill_causes.cause = 'rate' and bill_causes.amount > 0 and bill_causes.tokens > 0
    group by all
),

exchange as (select count(*) > 0 as is_used from exchange_rates),

overcharges as (
    select
        *,
        -- Lines in several currencies stay in the one that they were all put in.
        coalesce(sole_currency, currency) as bill_currency,
        if(bill_currency = currency, amount, cast(amount * per_unit as decimal(24, 9))) as bill_amount,
        if(bill_currency = currency, billed_cost, cast(billed_cost * per_unit as decimal(24, 9))) as bill_cost,
        -- A converted rate moves every day, and that starts no new run.
        if(
            exchange.is_used and bill_currency <> if(uses_list, 'USD', rates_currency), null,
            round((bill_cost - bill_amount) * 1000000 / tokens, 4)
        ) as contracted,
        day - cast(
            sum(day - first_day + 1) over (
                partition by provider, model, service_tier, token_class, contracted, reason, bill_currency order by day
            ) as integer
        ) as run
    from converted
    cross join exchange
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
    reason,
    bill_currency,
    sum(bill_cost) as bill_cost,
    sum(bill_amount) as bill_amount
from overcharges
group by
    provider, model, service_tier, token_class, contracted, reason, bill_currency, run, last_day(day),
    round(billed_cost / (billed_cost - amount), 2)
