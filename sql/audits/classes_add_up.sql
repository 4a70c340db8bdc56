-- Pricing each day's class totals gives the same money, and the same unpriced tokens, as pricing each call.
-- severity: block

with entries as (
    select
        day,
        workload,
        model,
        cost,
        unpriced_tokens
    from daily_spend
    union all
    select
        day,
        workload,
        model,
        -cost as cost,
        case when cost is null and not is_fee(token_class) then -quantity else 0 end as unpriced_tokens
    from daily_usage
)

select
    day,
    workload,
    model,
    sum(cost) as unexplained_cost,
    sum(unpriced_tokens) as unexplained_tokens
from entries
group by day, workload, model
having sum(cost) <> 0 or sum(unpriced_tokens) <> 0
