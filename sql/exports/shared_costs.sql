-- The amounts to spread: those that the settings state, and what each provider billed beyond the ledger.
-- `for_month` is the month whose usage gives the key. A `held_because` keeps an amount from being spread.
-- grain: month, for_month, charge, name, held_because

with stated as (
    select unnest(from_json_strict(
        getvariable('stated_costs'),
        '[{"name": "varchar", "month": "varchar", "amount": "decimal(38, 18)", "spread_by": "varchar"}]'
    )) as cost
),

-- Days with no cost report are left out: there, nothing is known to have been billed.
differences as (
    select
        cast(date_trunc('month', bill_causes.day) as date) as month,
        bill_causes.provider,
        bill_causes.amount,
        bill_days.status = 'outside_logs' as is_outside_logs
    from bill_causes
    inner join bill_days using (provider, day)
    semi join bill_exports
        on bill_days.provider = bill_exports.provider and bill_exports.report = 'cost' and bill_exports.is_used
        and bill_exports.first_day <= last_day(bill_days.day)
        and bill_exports.last_day >= date_trunc('month', bill_days.day)
    where bill_days.status in ('compared', 'outside_logs')
),

billed_in_full as (
    select
        cast(date_trunc('month', day) as date) as month,
        provider
    from bill_days
    group by all
    having bool_and(status in ('compared', 'outside_logs'))
),

prepaid as (
    select distinct
        cast(date_trunc('month', day) as date) as month,
        provider
    from daily_usage
    where not is_billed_per_token
),

-- A closed month was charged its whole bill, so a later change to its calls only moves money between owners.
-- The closed month keeps the difference from what was signed, and the month that restates it gives that back.
already_billed as (
    select
        restatements.booked_in,
        restatements.month,
        restatements.provider,
        restatements.amount
    from restatements
    semi join billed_in_full using (month, provider)
    anti join prepaid using (month, provider)
),

entries as (
    select
        *,
        month as for_month
    from differences
    union all by name
    select
        month,
        month as for_month,
        provider,
        amount
    from already_billed
    union all by name
    select
        booked_in as month,
        already_billed.month as for_month,
        provider,
        -amount as amount
    from already_billed
),

usage as (
    select
        month as for_month,
        sum(unpriced_tokens) > 0 as has_unpriced
    from owner_months
    group by month
),

costs as (
    select
        entries.month,
        entries.for_month,
        'bill' as charge,
        entries.provider as name,
        getvariable('bill_key') as spread_by,
        case
            when entries.is_outside_logs or usage.for_month is null then 'billed for days that the logs do not cover'
            when not getvariable('spread_bills') then 'spread_bills is off'
            when usage.has_unpriced and getvariable('bill_key') = 'cost'
                then 'cost is no key while some usage is unpriced; add its rates, or spread by tokens'
        end as held_because,
        to_cents(sum(entries.amount)) as cents
    from entries
    left join usage on entries.for_month = usage.for_month
    group by all
    union all
    select
        cast(cost.month || '-01' as date) as month,
        cast(cost.month || '-01' as date) as for_month,
        'shared' as charge,
        cost.name,
        cost.spread_by,
        null as held_because,
        to_cents(cost.amount) as cents
    from stated
)

select *
from costs
where cents <> 0 and is_exported(month)
