-- The whole ledger in one row, for a command's closing summary.

select
    cast(coalesce(sum(calls), 0) as bigint) as calls,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    sum(cost) as cost,
    (
        select sum(daily_usage.cost) from daily_usage
        where daily_usage.rate_source = 'list'
    ) as list_priced_cost,
    cast(coalesce(sum(unpriced_tokens), 0) as bigint) as unpriced_tokens,
    cast(coalesce(sum(calls_with_conflicting_copies), 0) as bigint) as conflicting_calls,
    (select count(*) from reused_ids) as reused_ids,
    cast(coalesce(sum(estimates_without_actual), 0) as bigint) as estimates_without_actual
from daily_spend
