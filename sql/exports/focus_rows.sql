-- Priced usage as FOCUS 1.2: one class at one rate, for one owner and day.
-- noqa: disable=CP02

with list_prices as (
    select
        rate_cards.card_id,
        rate_offers.token_class,
        cast(
            arg_max(rate_offers.per_million, rate_offers.above_tokens)
            * any_value(if(settings.currency = 'USD', 1, exchange_rates.rate)) as decimal(24, 12)
        ) as list_per_million
    from rate_cards
    cross join settings
    left join exchange_rates
        on exchange_rates.currency = 'USD'
        and rate_cards.day between exchange_rates.first_day and exchange_rates.last_day
    inner join rate_offers
        on rate_cards.key_id = rate_offers.key_id
        and rate_cards.from_us >= rate_offers.from_us
        and rate_cards.from_us < rate_offers.until_us
        and rate_cards.above_tokens >= rate_offers.above_tokens
    group by rate_cards.card_id, rate_offers.token_class
),

summed as (
    select
        daily_usage.* exclude (card_id, contract_line, quantity, cost, provider),  -- noqa: RF02
        coalesce(daily_usage.provider, 'unknown') as provider,
        list_prices.list_per_million,
        cast(sum(daily_usage.quantity) as decimal(18, 0)) as quantity,
        sum(daily_usage.cost) as cost
    from daily_usage
    left join list_prices using (card_id, token_class)
    where daily_usage.cost is not null and is_exported(daily_usage.day)
    group by all
),

-- Tokens are priced by the million and fees by the use.
usage as (
    select
        *,
        cast(quantity * if(is_fee(token_class), 1, 0.000001) as decimal(24, 6)) as units,
        if(is_fee(token_class), 0.000001, 1) as price_scale,
        cast(cast(per_million as decimal(30, 12)) * price_scale as decimal(30, 18)) as price,
        cast(cast(list_per_million as decimal(30, 12)) * price_scale as decimal(30, 18)) as list_price,
        concat_ws('/', provider, model, service_tier, region, token_class, 'above-' || nullif(above_tokens, 0)) as sku
    from summed
)

select
    day_start(usage.day) as ChargePeriodStart,
    day_start(usage.day + 1) as ChargePeriodEnd,
    day_start(date_trunc('month', usage.day)) as BillingPeriodStart,
    day_start(last_day(usage.day) + 1) as BillingPeriodEnd,
    -- The ledger never reads the provider's account ids.
    'turnledger-' || usage.provider as BillingAccountId,
    usage.provider as BillingAccountName,
    settings.currency as BillingCurrency,
    usage.provider as ProviderName,
    usage.provider as PublisherName,
    usage.provider as InvoiceIssuerName,
    cast(null as varchar) as InvoiceId,
    'AI and Machine Learning' as ServiceCategory,
    'Generative AI' as ServiceSubcategory,
    usage.provider || ' API' as ServiceName,
    'Usage' as ChargeCategory,
    cast(null as varchar) as ChargeClass,
    'Usage-Based' as ChargeFrequency,
    usage.model || ' ' || replace(usage.token_class, '_', ' ') as ChargeDescription,
    usage.sku as SkuId,
    usage.sku || '@' || plain_number(usage.price) as SkuPriceId,
    usage.region as RegionId,
    usage.region as RegionName,
    'Standard' as PricingCategory,
    usage.units as PricingQuantity,
    if(is_fee(usage.token_class), 'Requests', '1000000 Tokens') as PricingUnit,
    cast(usage.quantity as decimal(19, 1)) as ConsumedQuantity,
    if(is_fee(usage.token_class), 'Requests', 'Tokens') as ConsumedUnit,
    usage.list_price as ListUnitPrice,
    -- ListCost may not be null. With no list price, it claims no saving.
    coalesce(
        cast(usage.quantity * cast(usage.list_per_million * 0.000001 as decimal(28, 18)) as decimal(38, 18)), usage.cost
    ) as ListCost,
    usage.price as ContractedUnitPrice,
    usage.cost as ContractedCost,
    usage.cost as EffectiveCost,
    -- A subscription's or a prepayment's usage is on no bill of its own.
    if(usage.is_billed_per_token, usage.cost, 0) as BilledCost,
    cast(json_merge_patch('{}', json_object('workload', usage.workload, 'team', usage.team)) as varchar) as Tags,
    usage.workload as x_Workload,
    usage.team as x_Team,
    usage.model as x_Model,
    usage.service_tier as x_ServiceTier,
    usage.token_class as x_TokenClass,
    usage.call_kind as x_CallKind,
    usage.rate_source as x_RateSource,
    if(usage.is_billed_per_token, 'Computed from rates', 'Not billed per token') as x_BilledCostBasis,
    if(usage.list_price is null, 'Contracted cost, no list price known', 'List price') as x_ListCostBasis
from usage
cross join settings
