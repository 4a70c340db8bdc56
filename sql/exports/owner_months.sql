-- Each owner's spend in each month: as signed if the month is closed, else as it now stands.
-- grain: month, team, workload

with closed as (
    select
        closing_id,
        month
    from closings
    where reopened_at is null
),

amounts as (
    select closed_amounts.*
    from closed_amounts
    semi join closed using (closing_id, month)
    union all by name
    select monthly_amounts.*
    from monthly_amounts
    anti join closed using (month)
)

select
    month,
    team,
    workload,
    cast(sum(calls) as bigint) as calls,
    cast(sum(tokens) as bigint) as tokens,
    cast(sum(unpriced_tokens) as bigint) as unpriced_tokens,
    sum(cost) as cost
from amounts
group by month, team, workload
