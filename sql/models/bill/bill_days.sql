-- Ledger and bill for each provider and UTC day, and whether they could be compared. Public.
-- grain: provider, day

with entries as (
    select
        bill_ledger.provider,
        coalesce(bill_periods.day, bill_ledger.utc_day) as day,
        bill_ledger.cost as ledger_cost,
        if(bill_ledger.cost is null, bill_ledger.tokens, 0) as unpriced_tokens
    from bill_ledger
    left join bill_periods
        on bill_ledger.provider = bill_periods.provider and bill_ledger.utc_day = bill_periods.utc_day
    union all by name
    select
        provider,
        day,
        amount as billed_cost
    from billed_lines
    union all by name
    -- With a usage report alone, the bill is its tokens at the ledger's rates.
    select
        provider,
        day,
        billed_cost
    from bill_matches
    where not has_cost
    union all by name
    select
        provider,
        day,
        first_day,
        has_cost
    from bill_periods
),

days as (
    select
        provider,
        day,
        coalesce(min(first_day), day) as first_day,
        bool_or(has_cost) as has_cost,
        coalesce(sum(ledger_cost), if(sum(unpriced_tokens) > 0, null, 0)) as ledger_cost,
        sum(billed_cost) as billed_cost,
        cast(coalesce(sum(unpriced_tokens), 0) as bigint) as unpriced_tokens
    from entries
    group by provider, day
)

select
    days.day,
    days.first_day,
    days.provider,
    case
        when
            days.has_cost is null
            and days.day > max(days.day) filter (where days.has_cost is not null) over (partition by days.provider)
            then 'not_billed_yet'
        when days.has_cost is null then 'no_bill'
        when logs.first_day is null or days.day < logs.first_day or days.first_day > logs.last_day then 'outside_logs'
        when days.has_cost then 'compared'
        else 'usage_only'
    end as status,
    days.ledger_cost,
    if(days.has_cost is null, days.billed_cost, coalesce(days.billed_cost, 0)) as billed_cost,
    days.unpriced_tokens
from days
cross join bill_log_period as logs
