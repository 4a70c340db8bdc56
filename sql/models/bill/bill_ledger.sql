-- The ledger's side of the match: usage that is billed per token, by UTC day and in the bill's classes.
-- store: scratch

with billed_models as (
    select
        model_key,
        min(provider) as provider
    from bill_lines
    group by model_key
    having count(distinct provider) = 1
),

cards as (
    select
        rate_cards.card_id,
        rate_cards.model,
        rate_cards.logged_provider,
        rate_cards.provider,
        rate_cards.service_tier,
        rate_cards.above_tokens,
        rate_cards.from_us,
        rate_cards.day,
        list_models.list_model,
        date '1970-01-01' + cast(rate_cards.utc_day as integer) as utc_day,
        meeting_name(rate_cards.provider, list_models.list_model, rate_cards.model) as model_key
    from rate_cards
    inner join list_models
        on rate_cards.model = list_models.model and rate_cards.logged_provider = list_models.logged_provider
),

list_prices as (
    select
        cards.card_id,
        list_rates.token_class,
        arg_max(list_rates.per_million, list_rates.above_tokens)
        * any_value(if(settings.currency = 'USD', 1, exchange_rates.rate)) as per_million
    from cards
    inner join list_rates
        on cards.provider = list_rates.provider and cards.list_model = list_rates.list_model
        and cards.service_tier = list_rates.service_tier and cards.above_tokens >= list_rates.above_tokens
        and cards.from_us >= epoch_us(list_rates.valid_from) and cards.from_us < epoch_us(list_rates.valid_until)
        and cards.from_us // 1000000 % 86400 between list_rates.from_second and list_rates.until_second - 1
    cross join settings
    left join exchange_rates
        on exchange_rates.currency = 'USD' and cards.day between exchange_rates.first_day and exchange_rates.last_day
    group by cards.card_id, list_rates.token_class
)

select
    -- Where the logs name no provider and the model's maker sent no bill, it is the one whose bill has the model.
    coalesce(
        case
            when
                cards.logged_provider = ''
                and coalesce(cards.provider, '') not in (select bill_offers.provider from bill_offers)
                then billed_models.provider
        end,
        cards.provider, 'unknown'
    ) as provider,
    cards.utc_day,
    cards.model,
    cards.model_key,
    bill_tier(cards.service_tier) as tier,
    bill_class(daily_usage.token_class) as token_class,
    daily_usage.quantity as tokens,
    daily_usage.per_million,
    daily_usage.rate_source,
    daily_usage.cost,
    -- A float will do: it names a likely reason, and is part of no amount.
    daily_usage.quantity * cast(list_prices.per_million as double) / 1000000 as list_cost
from daily_usage
inner join cards on daily_usage.card_id = cards.card_id
left join billed_models on cards.model_key = billed_models.model_key
left join list_prices
    on daily_usage.card_id = list_prices.card_id and daily_usage.token_class = list_prices.token_class
where daily_usage.is_billed_per_token
