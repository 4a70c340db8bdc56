-- The latest closed month that has taken in a change to the month given.

select max(month) as carrier
from closed_landings
where
    month <> $1 and closing_id in (
        select closed_amounts.closing_id from closed_amounts
        where closed_amounts.month = $1
        union
        select closed_charges.closing_id from closed_charges
        where closed_charges.for_month = $1
    )
