-- Everything that decides a call's rates, apart from its time of day and its size. A blank is "not logged".
-- store: scratch

with logged as (
    select
        model as logged_model,
        coalesce(provider, '') as logged_provider,
        coalesce(service_tier, 'standard') as service_tier,
        coalesce(region, '') as region,
        epoch_us(event_time) // 86400000000 as utc_day
    from merged_calls
    where call_kind <> 'marker'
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
    row_number() over (
        order by logged.utc_day, logged.logged_model, logged.logged_provider, logged.service_tier, logged.region
    ) as key_id
from logged
left join aliases on lower(logged.logged_model) = aliases.alias
