-- The dispute sheet, for one month or all.
-- noqa: disable=AM04

select
    bill_disputes.*,
    settings.currency
from bill_disputes
cross join settings
where coalesce(strftime(bill_disputes.last_day, '%Y-%m') = ?, true)  -- noqa: PRS, RF02
order by all
