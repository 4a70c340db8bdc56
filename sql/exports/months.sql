-- The months of which the ledger has anything to say.

with days as (
    select day from daily_spend
    union all
    select day from bill_days
    union all
    select month as day from closed_months
    union all
    select booked_in as day from closed_landings
)

select distinct strftime(day, '%Y-%m') as month
from days
order by month
