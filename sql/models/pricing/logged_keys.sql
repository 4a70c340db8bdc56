-- Everything that decides a call's rates, apart from its time of day and its size. A blank is "not logged".
-- refresh: distinct

select distinct
    model as logged_model,
    coalesce(provider, '') as logged_provider,
    coalesce(service_tier, 'standard') as service_tier,
    coalesce(region, '') as region,
    epoch_us(event_time) // 86400000000 as utc_day
from merged_calls
where call_kind <> 'marker'
