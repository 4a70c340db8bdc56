-- Billed less ledger for each day, model and cause. Public.
-- grain: day, provider, model, cause

select
    day,
    provider,
    model,
    cause,
    sum(amount) as amount,
    first(reason order by abs(amount) desc, reason asc) as reason,
    cast(sum(tokens) as bigint) as tokens,
    case when cause = 'rate' then divide_money(sum(billed_cost - amount) * 1000000, sum(tokens)) end
        as contracted_per_million,
    case when cause = 'rate' then divide_money(sum(billed_cost) * 1000000, sum(tokens)) end as billed_per_million
from bill_causes
group by day, provider, model, cause
