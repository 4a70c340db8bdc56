-- Each provider's gap so far in the month, day by day. Causes count by size, so that two cannot hide each other.
-- grain: provider, day

with gaps as (
    select
        provider,
        day,
        sum(amount) filter (where cause = 'rate') as rate,
        sum(amount) filter (where cause = 'unlogged_usage') as unlogged,
        sum(amount) filter (where cause = 'unbilled_usage') as unbilled,
        sum(amount) filter (where cause = 'unexplained') as unexplained
    from bill_causes
    where is_gap(cause, reason)
    group by provider, day
),

running as (
    select
        bill_days.provider,
        bill_days.day,
        bill_days.first_day,
        sum(bill_days.billed_cost) over month_so_far as billed_cost,
        coalesce(sum(gaps.rate) over month_so_far, 0) as rate,
        coalesce(sum(gaps.unlogged) over month_so_far, 0) as unlogged,
        coalesce(sum(gaps.unbilled) over month_so_far, 0) as unbilled,
        coalesce(sum(gaps.unexplained) over month_so_far, 0) as unexplained
    from bill_days
    left join gaps on bill_days.provider = gaps.provider and bill_days.day = gaps.day
    where bill_days.status in ('compared', 'usage_only')
    window month_so_far as (partition by bill_days.provider, last_day(bill_days.day) order by bill_days.day)
)

select
    running.provider,
    running.day,
    running.first_day,
    abs(running.rate) + running.unlogged - running.unbilled + abs(running.unexplained) as gap,
    gap > greatest(settings.gap_amount, settings.gap_share * running.billed_cost) as is_over,
    case greatest(abs(running.rate), running.unlogged, -running.unbilled, abs(running.unexplained))
        when abs(running.rate) then 'rate'
        when running.unlogged then 'unlogged_usage'
        when -running.unbilled then 'unbilled_usage'
        else 'unexplained'
    end as main_cause
from running
cross join settings
