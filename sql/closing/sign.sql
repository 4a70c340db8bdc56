-- Records the amounts and the files of the next closing, for `closing_month`.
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

insert into closed_inputs
select
    getvariable('closing_id') as closing_id,
    file_id,
    size_bytes,
    checksum
from files
where checksum is not null and unloaded_by is null;
