-- The causes of each provider's day add up exactly to billed less ledger.
-- severity: block

with entries as (
    select
        provider,
        day,
        -- A day that no bill covers is not compared, though it may carry a month's tax.
        coalesce(billed_cost, 0) - if(status = 'no_bill', 0, coalesce(ledger_cost, 0)) as amount
    from bill_days
    union all
    select
        provider,
        day,
        -amount as amount
    from bill_differences
)

select
    provider,
    day,
    sum(amount) as unaccounted_cost
from entries
group by provider, day
having sum(amount) <> 0
