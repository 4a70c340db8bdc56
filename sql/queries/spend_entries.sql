-- Every call, and the totals of the pruned ones, which have no per-call dimension but are still spend.
-- noqa: disable=AM04, AM07, LT09, RF02, ST07

select *, 1 as calls from calls
union all by name
select
    day, workload, team, provider, model, service_tier, call_kind, rate_source, calls, input_tokens, cache_read_tokens,
    cache_write_tokens, cache_write_long_tokens, output_tokens, cost, unpriced_tokens, nullif(region, '') as region
from pruned_totals
inner join pruned_costs using (total_id, day)
