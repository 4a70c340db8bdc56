-- Spells in which under 90% of a group's calls are paired, after a day on which they were.
-- store: scratch

with counted as (
    select
        daily_coverage.day,
        daily_coverage.workload,
        daily_coverage.model,
        daily_coverage.paired_calls,
        daily_coverage.paired_calls + daily_coverage.actuals_without_estimate + case
            -- The newest estimates may simply be ahead of their actuals.
            when daily_coverage.day > max(daily_coverage.day) over () - settings.late_actual_days then 0
            else daily_coverage.estimates_without_actual
        end as calls
    from daily_coverage
    cross join settings
),

judged as (
    select
        *,
        10 * paired_calls >= 9 * calls as is_covered,
        -- Three standard errors under 90%: too far to be chance.
        paired_calls < 0.9 * calls - 3 * sqrt(0.09 * calls) as is_far_short
    from counted
    where calls >= 10
),

signalled as (
    select
        *,
        case
            when is_covered and coalesce(lag(is_covered) over group_days, true) then false
            when is_covered or not bool_or(is_covered) over group_days then null
            when is_far_short or not lag(is_covered) over group_days then true
        end as is_open,
        case when lag(is_covered) over group_days then day else lag(day) over group_days end as onset_day
    from judged
    window group_days as (partition by workload, model order by day)
),

changes as (
    select *
    from signalled
    where is_open is not null
    qualify is_open <> coalesce(lag(is_open) over (partition by workload, model order by day), false)
)

select
    workload,
    model,
    onset_day,
    day as opened_on,
    lead(day) over (partition by workload, model order by day) as resolved_on,
    calls,
    paired_calls / calls as coverage
from changes
qualify is_open
