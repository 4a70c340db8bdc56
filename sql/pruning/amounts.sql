-- The figures that pruning must leave exactly as they are.

select
    day,
    workload,
    model,
    call_kind,
    sum(calls) as calls,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    sum(unpriced_tokens) as unpriced_tokens,
    sum(cost) as cost
from daily_spend
group by all
