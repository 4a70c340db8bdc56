-- The month that takes in each closed month's changes: the next open one with calls, or else the one after the last.
-- grain: month

with closed as (
    select
        closings.closing_id,
        closings.month,
        closings.currency = settings.currency as is_own_currency
    from closings
    cross join settings
    where closings.reopened_at is null
)

select
    closed.closing_id,
    closed.month,
    closed.is_own_currency,
    coalesce(
        (
            select min(monthly_amounts.month) from monthly_amounts
            where
                monthly_amounts.month > closed.month
                and monthly_amounts.month not in (select others.month from closed as others)
        ),
        cast(max(closed.month) over () + interval 1 month as date)
    ) as booked_in
from closed
