-- Whether each provider's month ties. With no bills at all, only the ledger knows the providers.
-- noqa: disable=AM07

select
    last_day(month) as month_end,
    provider,
    ledger_cost,
    billed_cost,
    gap,
    status
from bill_months
union all by name
select
    last_day(day) as month_end,
    coalesce(provider, 'unknown') as provider,
    sum(cost) as ledger_cost,
    'no_bill' as status
from daily_usage
where is_billed_per_token and month_end not in (select last_day(bill_months.month) from bill_months)
group by all
order by month_end asc, ledger_cost desc, provider asc
