-- The keys of the calls, pruned ones included, each with an id and the model that its name stands for.
-- store: scratch

with logged as (
    select
        logged_model,
        logged_provider,
        service_tier,
        region,
        utc_day
    from logged_keys
    union
    select
        logged_model,
        logged_provider,
        service_tier,
        region,
        epoch_us(priced_at) // 86400000000 as utc_day
    from pruned_totals
)

select
    logged.*,
    coalesce(aliases.model, logged.logged_model) as model,
    stable_number(concat_ws(
        chr(31), logged.utc_day, logged.logged_model, logged.logged_provider, logged.service_tier, logged.region
    )) as key_id
from logged
left join aliases on lower(logged.logged_model) = aliases.alias
