-- What one unit of a bill's currency is in the reporting one, over each period that is billed.
-- A period's days weigh as the ledger spent on them, so a bill that ties in its own currency still does.
-- store: scratch

with periods as (
    select
        currency,
        provider,
        model_key,
        tier,
        token_class,
        first_day,
        last_day
    from bill_lines
    where is_convertible and currency <> (select settings.currency from settings)
    group by all
),

weights as (
    select
        rate_cards.provider,
        meeting_name(rate_cards.provider, list_models.list_model, rate_cards.model) as model_key,
        bill_tier(rate_cards.service_tier) as tier,
        bill_class(daily_usage.token_class) as token_class,
        date '1970-01-01' + cast(rate_cards.utc_day as integer) as utc_day,
        exchange_rates.currency,
        exchange_rates.rate,
        sum(daily_usage.cost) as cost
    from daily_usage
    inner join exchange_rates on daily_usage.day between exchange_rates.first_day and exchange_rates.last_day
    inner join rate_cards on daily_usage.card_id = rate_cards.card_id
    inner join list_models
        on rate_cards.model = list_models.model and rate_cards.logged_provider = list_models.logged_provider
    where daily_usage.is_billed_per_token and daily_usage.cost > 0
    group by all
),

-- The line's own spend if there is any, else its model's, its provider's or the ledger's. At another class's weights,
-- a right price would look like an overcharge.
closest as (
    select
        periods.*,
        weights.rate,
        weights.cost,
        cast(weights.cost / weights.rate as decimal(38, 18)) as billed_cost
    from periods
    inner join weights
        on periods.currency = weights.currency and weights.utc_day between periods.first_day and periods.last_day
    qualify rank() over (
            partition by
                periods.currency, periods.provider, periods.model_key, periods.tier, periods.token_class,
                periods.first_day, periods.last_day
            order by
                (periods.model_key = weights.model_key) is true desc,
                (periods.provider = weights.provider) is true desc,
                (periods.token_class = weights.token_class) is true desc, (periods.tier = weights.tier) is true desc
        ) = 1
),

weighted as (
    select
        * exclude (rate, cost, billed_cost),
        if(min(rate) = max(rate), min(rate), cast(sum(cost) / sum(billed_cost) as decimal(20, 12))) as rate
    from closest
    group by all
)

select
    periods.*,
    coalesce(weighted.rate, exchange_rates.rate) as rate
from periods
left join weighted
    on periods.currency = weighted.currency and periods.provider = weighted.provider
    and periods.model_key is not distinct from weighted.model_key and periods.tier is not distinct from weighted.tier
    and periods.token_class is not distinct from weighted.token_class
    and periods.first_day = weighted.first_day and periods.last_day = weighted.last_day
left join exchange_rates
    on periods.currency = exchange_rates.currency
    and periods.first_day between exchange_rates.first_day and exchange_rates.last_day
