-- Each month's spend as it now stands, at the grain that a closing signs.
-- store: view

select
    cast(date_trunc('month', day) as date) as month,
    workload,
    team,
    provider,
    model,
    cast(sum(calls) as bigint) as calls,
    cast(coalesce(sum(input_tokens), 0) + coalesce(sum(output_tokens), 0) as bigint) as tokens,
    cast(coalesce(sum(unpriced_tokens), 0) as bigint) as unpriced_tokens,
    sum(cost) as cost
from daily_spend
group by all
