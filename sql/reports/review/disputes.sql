-- Each month's twelve largest overcharges.
-- noqa: disable=AM04

select
    *,
    last_day(last_day) as month_end,
    count(*) over month as all_disputes,
    sum(amount) over month as all_amount,
    sum(amount) filter (where reason = 'unverified_usage') over month as unverified_amount,
    row_number() over (
        partition by month_end
        order by amount desc, provider asc, model asc, token_class asc, service_tier asc, first_day asc
    ) as place
from bill_disputes
window month as (partition by month_end)
qualify place <= 12
order by month_end, place
