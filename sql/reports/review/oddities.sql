-- Each month's count of things in the logs that are kept as they are, but deserve a look.

with seen as (
    select
        'reused_ids' as kind,
        cast(first_seen_at as date) as day,
        1 as times
    from reused_ids
    union all
    select
        'ambiguous_overlaps' as kind,
        cast(min(event_time) as date) as day,
        1 as times
    from log_overlaps
    where not is_one_call
    group by identity
    union all
    select
        'context_resets' as kind,
        day,
        context_resets as times
    from daily_prompts
    where context_resets > 0
)

select
    last_day(day) as month_end,
    sum(times) filter (where kind = 'reused_ids') as reused_ids,
    sum(times) filter (where kind = 'ambiguous_overlaps') as ambiguous_overlaps,
    sum(times) filter (where kind = 'context_resets') as context_resets
from seen
group by month_end
