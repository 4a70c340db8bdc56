-- The bills for closed months that each month's review shows.

select
    last_day(booked_in) as month_end,
    month,
    provider,
    earlier_billed_cost,
    billed_cost,
    ledger_cost,
    status
from late_bills
order by month_end, month, provider
