-- What each workload spent on each model each day, and how much of that rests on an assumption. Public.
-- It includes the calls that were pruned.
-- grain: day, workload, team, provider, model, service_tier, region, call_kind, rate_source
-- refresh: day
-- noqa: disable=LT09, RF02

with entries as (
    select
        region, event_time, 0 as pruned_calls, day, workload, team, provider, model, service_tier, call_kind,
        rate_source, cost, unpriced_tokens, input_tokens, cache_read_tokens, cache_write_tokens,
        cache_write_long_tokens, output_tokens, calls, calls_without_usage, calls_missing_a_count,
        estimates_without_actual, actuals_without_estimate, calls_matched_by_size, calls_with_conflicting_copies
    from counted_calls
    union all
    select
        nullif(region, '') as region, priced_at as event_time, calls as pruned_calls, day, workload, team, provider,
        model, service_tier, call_kind, rate_source, cost, unpriced_tokens, input_tokens, cache_read_tokens,
        cache_write_tokens, cache_write_long_tokens, output_tokens, calls, calls_without_usage, calls_missing_a_count,
        estimates_without_actual, actuals_without_estimate, calls_matched_by_size, calls_with_conflicting_copies
    from pruned_totals
    inner join pruned_costs using (total_id, day)
)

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
    cast(sum(calls) as bigint) as calls,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    cast(sum(cache_write_tokens) as bigint) as cache_write_tokens,
    cast(sum(cache_write_long_tokens) as bigint) as cache_write_long_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    sum(cost) as cost,
    cast(sum(unpriced_tokens) as bigint) as unpriced_tokens,
    cast(sum(calls_without_usage) as bigint) as calls_without_usage,
    cast(sum(calls_missing_a_count) as bigint) as calls_missing_a_count,
    cast(sum(estimates_without_actual) as bigint) as estimates_without_actual,
    cast(sum(actuals_without_estimate) as bigint) as actuals_without_estimate,
    cast(sum(calls_matched_by_size) as bigint) as calls_matched_by_size,
    cast(sum(calls_with_conflicting_copies) as bigint) as calls_with_conflicting_copies,
    cast(sum(pruned_calls) as bigint) as pruned_calls,
    sum(cost) filter (where cache_read_tokens is null) as cost_assumed_uncached,
    max(event_time) as last_event_at
from entries
group by day, workload, team, provider, model, service_tier, region, call_kind, rate_source
