-- What a closed month signed, plus its restatements, is what its calls now cost.
-- severity: block

with closed as (
    select
        month,
        cost
    from closed_months
    where reopened_at is null
    qualify bool_and(currency = (select settings.currency from settings)) over ()
),

entries as (
    select * from closed
    union all
    select
        month,
        amount as cost
    from restatements
    union all
    select
        cast(date_trunc('month', day) as date) as month,
        -cost as cost
    from daily_spend
)

select
    month,
    sum(cost) as lost_cost
from entries
where month in (select closed.month from closed)
group by month
having sum(cost) <> 0
