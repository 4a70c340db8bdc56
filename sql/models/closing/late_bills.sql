-- What was billed for a closed month after it was signed, and the month whose review shows it. Public.
-- store: view
-- noqa: disable=LT09

with signed as (
    select
        closed_landings.month as booked_in,
        closed_bills.month,
        closed_bills.provider,
        closed_bills.billed_cost,
        closed_bills.ledger_cost,
        closed_bills.status,
        closed_bills.closing_id
    from closed_bills
    inner join closed_landings on closed_bills.closing_id = closed_landings.closing_id
    where closed_landings.is_own_currency
),

providers as (
    select month, provider from bill_months
    union
    select month, provider from signed
),

standing as (
    select
        closed_landings.booked_in,
        closed_landings.month,
        providers.provider,
        if(bill_months.status = 'no_bill', null, bill_months.billed_cost) as billed_cost,
        bill_months.ledger_cost,
        coalesce(bill_months.status, 'no_bill') as status
    from closed_landings
    inner join providers on closed_landings.month = providers.month
    left join bill_months on providers.month = bill_months.month and providers.provider = bill_months.provider
    where closed_landings.is_own_currency
),

states as (
    select * from signed
    union all by name
    select * from standing
)

select
    booked_in,
    closing_id is not null as is_closed,
    month,
    provider,
    lag(billed_cost) over (partition by month, provider order by closing_id nulls last) as earlier_billed_cost,
    billed_cost,
    ledger_cost,
    status
from states
qualify booked_in <> month and round(billed_cost, 2) is distinct from round(earlier_billed_cost, 2)
