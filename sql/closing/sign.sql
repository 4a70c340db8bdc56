-- Records the amounts, the bills and the files of the next closing, for `closing_month`, whose `chargeback` is made.
-- noqa: disable=AM04

set variable closing_id = (select coalesce(max(closing_id), 0) + 1 from closings);

insert into closed_amounts by name
select
    *,
    getvariable('closing_id') as closing_id
from monthly_amounts
where month = getvariable('closing_month');

insert into closed_amounts by name
select
    * exclude (booked_in, is_closed, amount),
    amount as cost,
    getvariable('closing_id') as closing_id
from restatements
where booked_in = getvariable('closing_month') and not is_closed;

insert into closed_charges by name
select
    * exclude (month, status, currency, calls, tokens, unpriced_tokens),
    getvariable('closing_id') as closing_id
from chargeback
where charge not in ('direct', 'restatement');

insert into closed_bills by name
select
    month,
    provider,
    billed_cost,
    ledger_cost,
    status,
    getvariable('closing_id') as closing_id
from (
    select * from bill_months
    where month = getvariable('closing_month') and status <> 'no_bill'
    union all by name
    select * from late_bills
    where booked_in = getvariable('closing_month') and not is_closed
) as bills;

insert into closed_inputs
select
    getvariable('closing_id') as closing_id,
    file_id,
    size_bytes,
    checksum
from files
where checksum is not null and unloaded_by is null;
