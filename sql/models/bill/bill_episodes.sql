-- One incident for each provider's month whose gap passed the tolerance. Days count once the bill has settled.

with days as (
    select
        *,
        arg_min(gap, day) filter (where is_over) over (partition by provider, last_day(day)) as opening_gap
    from bill_gaps
),

months as (
    select
        provider,
        last_day(day) as month_end,
        -- A stray call before it is not where the gap began.
        min(first_day) filter (where 5 * gap >= opening_gap) as onset_day,
        min(day) filter (where is_over) as first_over,
        max(day) filter (where is_over) as last_over,
        max(day) as last_compared,
        arg_max(gap, day) filter (where is_over) as amount,
        arg_max(main_cause, day) filter (where is_over) as shape
    from days
    group by provider, month_end
    having bool_or(is_over)
)

select
    months.provider,
    months.month_end,
    months.onset_day,
    months.first_over + settings.delay_days as opened_on,
    case when months.last_over < months.last_compared then months.last_over + 1 + settings.delay_days end
        as resolved_on,
    months.amount,
    settings.currency,
    months.shape
from months
cross join settings
