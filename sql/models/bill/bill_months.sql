-- Whether each provider's month ties: every day compared with a whole bill, and the gap within tolerance. Public.
-- grain: month, provider

with months as (
    select
        cast(date_trunc('month', bill_days.day) as date) as month,
        bill_days.provider,
        sum(bill_days.ledger_cost) as ledger_cost,
        sum(bill_days.billed_cost) as billed_cost,
        arg_max(bill_gaps.gap, bill_gaps.day) as gap,
        arg_max(bill_gaps.is_over, bill_gaps.day) as is_over,
        bool_or(bill_days.status in ('compared', 'usage_only', 'outside_logs')) as has_bill,
        bool_or(bill_days.status in ('no_bill', 'not_billed_yet')) as lacks_days,
        bool_or(bill_days.status = 'usage_only') as lacks_costs,
        bool_or(bill_days.status = 'outside_logs' and bill_days.billed_cost <> 0) as lacks_logs,
        sum(bill_days.unpriced_tokens) > 0 as lacks_rates
    from bill_days
    left join bill_gaps on bill_days.provider = bill_gaps.provider and bill_days.day = bill_gaps.day
    group by all
)

select
    months.month,
    months.provider,
    months.ledger_cost,
    months.billed_cost,
    months.gap,
    case
        when not months.has_bill then 'no_bill'
        when months.is_over then 'over_tolerance'
        when months.lacks_days then 'part_billed'
        when months.lacks_costs then 'usage_only'
        when months.lacks_logs then 'outside_logs'
        when months.lacks_rates then 'unpriced'
        when
            exists (
                select 1 from bill_exports
                where
                    bill_exports.provider = months.provider and bill_exports.problem is not null
                    and bill_exports.is_used and bill_exports.first_day <= last_day(months.month)
                    and bill_exports.last_day >= months.month
            )
            or exists (
                select 1 from bill_conflicts
                where bill_conflicts.provider = months.provider and bill_conflicts.month = months.month
            )
            then 'faulty_export'
        else 'tied'
    end as status
from months
