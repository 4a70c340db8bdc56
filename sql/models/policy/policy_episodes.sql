-- Spells of one serious finding in one workload. A spell ends on the first day with calls a week after its last.
-- store: scratch

with bad_days as (
    select
        workload,
        finding,
        day,
        cast(sum(turns) as bigint) as turns
    from daily_findings
    where is_serious
    group by workload, finding, day
),

active_days as (
    select distinct
        workload,
        day
    from daily_spend
),

cleared as (
    select
        bad_days.*,
        min(active_days.day) as clear_day
    from bad_days
    left join active_days on bad_days.workload = active_days.workload and bad_days.day + 7 < active_days.day
    group by bad_days.workload, bad_days.finding, bad_days.day, bad_days.turns
),

-- A finding on the day that would have cleared the spell prolongs it.
marked as (
    select
        *,
        coalesce(lag(clear_day) over in_order < day, lag(day) over in_order is null) as is_first,
        coalesce(clear_day < lead(day) over in_order, lead(day) over in_order is null) as is_last
    from cleared
    window in_order as (partition by workload, finding order by day)
)

select
    workload,
    finding as shape,
    day as onset_day,
    day as opened_on,
    case when is_last then clear_day else lead(clear_day) over (partition by workload, finding order by day) end
        as resolved_on,
    turns as calls
from marked
where is_first or is_last
qualify is_first
