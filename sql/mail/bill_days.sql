-- Ledger and bill on the eight days of the incident's month on which they differ most.

with days as (
    select
        bill_days.day,
        bill_days.ledger_cost,
        bill_days.billed_cost,
        incident.currency
    from bill_days
    inner join incident
        on bill_days.provider = incident.provider and last_day(bill_days.day) = last_day(incident.onset_day)
    where bill_days.status in ('compared', 'usage_only') and bill_days.ledger_cost is not null
    order by abs(bill_days.billed_cost - bill_days.ledger_cost) desc, bill_days.day asc
    limit 8
)

select * from days
order by day
