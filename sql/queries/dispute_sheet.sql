-- The dispute sheet, for one month or all. It goes to the provider, so it is in the currency of the bill.

select
    first_day,
    last_day,
    provider,
    model,
    service_tier,
    token_class,
    tokens,
    cast(divide_money((bill_cost - bill_amount) * 1000000, tokens) as decimal(24, 6)) as contracted_per_million,
    cast(divide_money(bill_cost * 1000000, tokens) as decimal(24, 6)) as billed_per_million,
    bill_amount as amount,
    rate_source,
    reason,
    bill_currency as currency
from bill_disputes
where coalesce(strftime(last_day, '%Y-%m') = ?, true)  -- noqa: PRS
order by all
