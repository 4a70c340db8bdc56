-- The formats that the ledger holds, each with a bit of its own.

select
    log_format,
    1 << cast(row_number() over (order by log_format) as integer) as format_bit
from facts
group by log_format
