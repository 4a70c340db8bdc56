-- What each workload spent on each model each day, and how much of that rests on an assumption. Public.
-- grain: day, workload, team, provider, model, service_tier, region, call_kind, rate_source

select
    day,
    workload,
    team,
    provider,
    model,
    service_tier,
    region,
    call_kind,
    rate_source,
    count(*) as calls,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    cast(sum(cache_write_tokens) as bigint) as cache_write_tokens,
    cast(sum(cache_write_long_tokens) as bigint) as cache_write_long_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    sum(cost) as cost,
    cast(sum(unpriced_tokens) as bigint) as unpriced_tokens,
    count(*) filter (where not has_actual) as calls_without_usage,
    count(*) filter (where has_actual and (input_tokens is null or output_tokens is null)) as calls_missing_a_count,
    count(*) filter (where not has_actual and coalesce(error_class, 'none') = 'none') as estimates_without_actual,
    count(*) filter (where has_actual and input_tokens_estimated is null) as actuals_without_estimate,
    count(*) filter (where is_matched_by_size) as calls_matched_by_size,
    count(*) filter (where has_conflicting_copies) as calls_with_conflicting_copies,
    sum(cost) filter (where cache_read_tokens is null) as cost_assumed_uncached,
    max(event_time) as last_event_at
from priced_calls
group by day, workload, team, provider, model, service_tier, region, call_kind, rate_source
