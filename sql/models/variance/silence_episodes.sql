-- The day on which each workload's silence becomes, or would become, unusual for it.
-- The last one of each workload lies in the future until `as_of` reaches it.
-- store: scratch

with active_days as (
    select
        workload,
        day,
        day - lag(day) over (partition by workload order by day) - 1 as quiet_days_before,
        lead(day) over (partition by workload order by day) as next_day
    from daily_spend
    group by workload, day
),

habits as (
    select
        active_days.*,
        count(*) over four_weeks as recent_days,
        greatest(
            settings.silent_after_days,
            2 * max(active_days.quiet_days_before) over four_weeks,
            -- Until a week has been seen, the silence might be a first weekend.
            case when active_days.day - min(active_days.day) over four_weeks < 7 then 4 end
        ) as unusual_days
    from active_days
    cross join settings
    window four_weeks as (partition by active_days.workload order by active_days.day range interval 28 days preceding)
)

select
    workload,
    day + 1 as onset_day,
    day + cast(unusual_days + 1 as integer) as opened_on,
    next_day as resolved_on
from habits
where recent_days >= 3 and coalesce(next_day - day > unusual_days, true)
