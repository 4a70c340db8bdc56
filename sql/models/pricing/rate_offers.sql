-- Every contract and list rate that could apply to a price key, cut to that key's UTC day.
-- A contract row stands for all its classes, blank ones included, so it has no class or rate here.
-- store: scratch

with keys as (
    select
        price_keys.*,
        list_models.provider,
        list_models.list_model,
        price_keys.utc_day * 86400000000 as day_start
    from price_keys
    inner join list_models
        on price_keys.model = list_models.model and price_keys.logged_provider = list_models.logged_provider
),

contracted as (
    select
        keys.key_id,
        'contract' as source,
        contract_matches.line,
        contract_matches.exactness,
        greatest(contract_matches.from_us, keys.day_start) as from_us,
        least(contract_matches.until_us, keys.day_start + 86400000000) as until_us,
        contract_matches.above_tokens,
        null as token_class,
        null as per_million
    from keys
    inner join contract_matches
        on keys.logged_model = contract_matches.logged_model
        and keys.logged_provider = contract_matches.logged_provider
        and keys.region = contract_matches.region
        and keys.service_tier = contract_matches.service_tier
),

-- The price list ignores where a request is processed; these providers add a tenth for it.
uplifts as (
    select
        key_id,
        case
            when
                provider = 'anthropic' and region = 'us'
                and regexp_matches(list_model, '^claude-[a-z]+-(4-[6-9]|[5-9])') then 1.1
            when
                provider = 'openai' and region in ('us', 'eu')
                and regexp_matches(list_model, '^gpt-(5\.[4-9]|[6-9])') then 1.1
            -- Vertex: any endpoint but the global one, for recent Claude models and Gemini 3.5 Flash.
            when
                provider = 'google' and region not in ('', 'global')
                and regexp_matches(list_model, '^claude-[a-z]+-(4-[5-9]|[5-9])|^gemini-3\.5-flash$') then 1.1
            else 1.0
        end as factor
    from keys
),

listed as (
    select
        keys.service_tier = list_rates.service_tier as is_own_tier,
        keys.key_id,
        'list' as source,
        null as line,
        0 as exactness,
        greatest(
            epoch_us(list_rates.valid_from), keys.day_start + cast(list_rates.from_second as bigint) * 1000000
        ) as from_us,
        least(
            epoch_us(list_rates.valid_until), keys.day_start + cast(list_rates.until_second as bigint) * 1000000
        ) as until_us,
        list_rates.above_tokens,
        list_rates.token_class,
        cast(
            list_rates.per_million * (100 - coalesce(discounts.percent, 0)) * 0.01
            * case when is_fee(list_rates.token_class) then 1.0 else uplifts.factor end
            as decimal(24, 12)
        ) as per_million
    from keys
    inner join uplifts on keys.key_id = uplifts.key_id
    inner join list_rates
        on keys.provider = list_rates.provider
        and keys.list_model = list_rates.list_model
        and (
            keys.service_tier = list_rates.service_tier
            or list_rates.service_tier = 'standard' and list_rates.above_tokens > 0
        )
    left join discounts on keys.provider = discounts.provider
    cross join settings
    -- List prices are in dollars, so a project that has no dealings in them does without.
    where
        'USD' in (settings.currency, settings.rates_currency)
        or 'USD' in (select exchange_rates.currency from exchange_rates)
),

offers as (
    select * from contracted
    union all
    select * exclude (is_own_tier) from listed
    where is_own_tier
    union all
    -- A tier that the list lacks that day has the standard tier's bands, with no rates: long prompts may cost more.
    select * exclude (is_own_tier) replace (null as token_class, null as per_million) from listed
    where not is_own_tier and key_id not in (
            select own.key_id from listed as own
            where own.is_own_tier and own.from_us < own.until_us
        )
)

select *
from offers
where from_us < until_us
