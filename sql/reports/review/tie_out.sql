-- Each month's path from ledger to bill, for the months that a bill touches. Days are UTC, as on the bill.
-- noqa: disable=RF02

with days as (
    select
        last_day(day) as month_end,
        coalesce(sum(ledger_cost) filter (where status <> 'no_bill' and billed.has_bill), 0) as ledger_cost,
        coalesce(sum(ledger_cost) filter (where status = 'no_bill' or not billed.has_bill), 0) as uncovered_cost,
        coalesce(sum(ledger_cost) filter (where status = 'not_billed_yet' and billed.has_bill), 0) as awaited_cost,
        sum(billed_cost) as billed_cost,
        bool_or(status = 'usage_only') as is_inferred
    from (
        select
            *,
            count(billed_cost) over (partition by provider, last_day(day)) > 0 as has_bill
        from bill_days
    ) as billed
    group by month_end
    having count(billed_cost) > 0
),

causes as (
    select
        last_day(day) as month_end,
        sum(if(cause = 'rate', amount, 0)) as rate,
        sum(if(cause = 'unlogged_usage', amount, 0)) as unlogged_usage,
        sum(if(cause = 'unbilled_usage', amount, 0)) as unbilled_usage,
        sum(if(cause = 'timing', amount, 0)) as timing,
        sum(if(cause = 'rounding', amount, 0)) as rounding,
        sum(if(cause = 'non_token', amount, 0)) as non_token,
        sum(if(cause = 'unexplained', amount, 0)) as unexplained
    from bill_causes
    semi join bill_months
        on bill_causes.provider = bill_months.provider and date_trunc('month', bill_causes.day) = bill_months.month
        and bill_months.billed_cost is not null
    group by month_end
),

unmatched as (
    select
        last_day(day) as month_end,
        sum(cost) as not_per_token_cost
    from daily_usage
    where not is_billed_per_token
    group by month_end
),

joined as (
    select
        days.*,
        coalesce(columns(causes.* exclude (month_end)), 0),  -- noqa: AL03, RF02
        coalesce(unmatched.not_per_token_cost, 0) as not_per_token_cost
    from days
    left join causes on days.month_end = causes.month_end
    left join unmatched on days.month_end = unmatched.month_end
)

select
    *,
    -- Before credits, so that a credit cannot make the logs account for more than the whole.
    billed_cost - least(non_token, 0) as charged_cost,
    billed_cost - non_token - unlogged_usage - greatest(unexplained, 0) as logged_cost
from joined
order by month_end
