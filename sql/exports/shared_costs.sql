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

usage as (
    select
        month as for_month,
        sum(unpriced_tokens) > 0 as has_unpriced
    from owner_months
    group by month
),

standing as (
    select
        differences.month as for_month,
        'bill' as charge,
        differences.provider as name,
        getvariable('bill_key') as spread_by,
        case
            when differences.is_outside_logs or usage.for_month is null
                then 'billed for days that the logs do not cover'
            when not getvariable('spread_bills') then 'spread_bills is off'
            when usage.has_unpriced and getvariable('bill_key') = 'cost'
                then 'cost is no key while some usage is unpriced; add its rates, or spread by tokens'
        end as held_because,
        to_units(sum(differences.amount)) as units
    from differences
    left join usage on differences.month = usage.for_month
    group by all
    union all
    select
        cast(cost.month || '-01' as date) as for_month,
        'shared' as charge,
        cost.name,
        cost.spread_by,
        null as held_because,
        to_units(cost.amount) as units
    from stated
),

signed as (
    select
        closed_charges.for_month,
        replace(closed_charges.charge, 'unallocated', 'bill') as charge,
        closed_charges.name,
        closed_charges.spread_by as signed_key,
        if(closed_charges.charge = 'unallocated', closed_charges.note, null) as held_because,
        -to_units(sum(closed_charges.amount)) as units
    from closed_charges
    semi join closed_landings using (closing_id)
    group by all
),

entries as (
    select * from standing
    union all by name
    select * from signed
),

-- What a closing signed stays. Only the change since then is spread, in the month that takes it in.
costs as (
    select
        coalesce(closed_landings.booked_in, entries.for_month) as month,
        entries.for_month,
        entries.charge,
        entries.name,
        entries.held_because,
        coalesce(min(entries.spread_by), min(entries.signed_key)) as spread_by,
        sum(entries.units) as units
    from entries
    left join closed_landings on entries.for_month = closed_landings.month
    where closed_landings.is_own_currency is not false
    group by all
)

select *
from costs
where units <> 0 and is_exported(month)
