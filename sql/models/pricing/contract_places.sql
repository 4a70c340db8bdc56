-- Where in rates.csv each card's rates belong: the line in force, or else the key and start of a row to add.
-- grain: card_id

-- A new row takes the key of the model's other rows, so that it ends where they begin and overrides none.
with closest_rows as (
    select
        logged_model,
        logged_provider,
        region,
        row_model,
        row_provider,
        row_region
    from contract_matches
    qualify row_number() over (partition by logged_model, logged_provider, region order by exactness desc, line asc) = 1
),

-- Without its provider, a row for one seller of a model would reprice the others.
resold as (
    select lower(model) as model
    from rate_cards
    group by lower(model)
    having min(provider) <> max(provider)
),

keyed as (
    select
        rate_cards.card_id,
        rate_cards.service_tier,
        rate_cards.above_tokens,
        rate_cards.from_us,
        closest_rows.row_model is not null as has_contract,
        coalesce(closest_rows.row_model, rate_cards.model) as row_model,
        case
            when closest_rows.row_model is not null then closest_rows.row_provider
            when resold.model is not null then rate_cards.provider
        end as row_provider,
        closest_rows.row_region
    from rate_cards
    left join closest_rows
        on rate_cards.logged_model = closest_rows.logged_model
        and rate_cards.logged_provider = closest_rows.logged_provider
        and rate_cards.region = closest_rows.region
    left join resold on lower(rate_cards.model) = resold.model
),

lapses as (
    select
        keyed.card_id,
        max(contract_rates.valid_until) as lapsed_at
    from keyed
    anti join card_offers on keyed.card_id = card_offers.card_id and card_offers.source = 'contract'
    inner join contract_rates
        on keyed.row_model = contract_rates.model
        and keyed.row_provider is not distinct from contract_rates.provider
        and keyed.row_region is not distinct from contract_rates.region
        and keyed.service_tier = contract_rates.service_tier
        and keyed.above_tokens = contract_rates.above_tokens
        and keyed.from_us >= epoch_us(contract_rates.valid_until)
    where contract_rates.token_class = 'input'
    group by keyed.card_id
)

select
    keyed.card_id,
    keyed.has_contract,
    card_offers.line as contract_line,
    keyed.row_model,
    keyed.row_provider,
    keyed.row_region,
    lapses.lapsed_at at time zone settings.timezone as row_valid_from
from keyed
cross join settings
left join card_offers on keyed.card_id = card_offers.card_id and card_offers.source = 'contract'
left join lapses on keyed.card_id = lapses.card_id
