-- The rows of rates.csv that speak of each logged model, provider and region, whatever their tier, band and dates.
-- store: scratch

with logged as (
    select distinct
        price_keys.logged_model,
        price_keys.logged_provider,
        price_keys.region,
        price_keys.model,
        list_models.provider,
        list_models.list_model
    from price_keys
    inner join list_models
        on price_keys.model = list_models.model and price_keys.logged_provider = list_models.logged_provider
),

-- The names under which a contract can cover a call, the most exact first.
contract_names as (
    select
        logged.*,
        spellings.exactness,
        case spellings.exactness
            when 4 then lower(logged.logged_model)
            when 3 then lower(logged.model)
            when 2 then undated(logged.model)
            when 1 then lower(logged.list_model)
        end as name
    from logged
    cross join (values (4), (3), (2), (1)) as spellings (exactness)
)

select
    contract_names.logged_model,
    contract_names.logged_provider,
    contract_names.region,
    contract_rates.line,
    contract_rates.model as row_model,
    contract_rates.provider as row_provider,
    contract_rates.region as row_region,
    contract_rates.service_tier,
    contract_rates.above_tokens,
    epoch_us(contract_rates.valid_from) as from_us,
    epoch_us(contract_rates.valid_until) as until_us,
    max(contract_names.exactness)
    + case when contract_rates.provider is null then 0 else 10 end
    + case when contract_rates.region is null then 0 else 20 end as exactness
from contract_names
inner join contract_rates on contract_names.name = contract_rates.model
where
    contract_rates.token_class = 'input'  -- Every row has each class once.
    and (
        contract_rates.provider is null
        or contract_rates.provider in (contract_names.provider, contract_names.logged_provider)
    )
    and (contract_rates.region is null or contract_rates.region = contract_names.region)
group by
    contract_names.logged_model, contract_names.logged_provider, contract_names.region, contract_rates.line,
    contract_rates.model, contract_rates.provider, contract_rates.region, contract_rates.service_tier,
    contract_rates.above_tokens, contract_rates.valid_from, contract_rates.valid_until
