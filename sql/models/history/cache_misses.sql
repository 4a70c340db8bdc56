-- What was paid above the read rate for prefixes that were already cached, by day and likely cause. Public.
-- store: view

select
    day,
    workload,
    model,
    cache_miss_cause as cause,
    cast(sum(calls) as bigint) as calls,
    cast(sum(cache_miss_tokens) as bigint) as missed_tokens,
    sum(cache_miss_cost) as cost,
    cast(sum(unpriced_misses) as bigint) as unpriced_calls,
    'inferred' as basis
from daily_history
where cache_miss_cause is not null
group by day, workload, model, cache_miss_cause
