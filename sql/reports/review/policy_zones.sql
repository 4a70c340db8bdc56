-- Each month's attempts by zone, for the twelve busiest workloads and modes.
-- owners: filtered

with grouped as (
    select
        last_day(day) as month_end,
        workload,
        policy_mode,
        coalesce(min(basis), 'measured') as basis,
        cast(sum(turns) as bigint) as all_turns,
        cast(coalesce(sum(turns) filter (where zone = 'send'), 0) as bigint) as send_turns,
        cast(coalesce(sum(turns) filter (where zone = 'warn'), 0) as bigint) as warn_turns,
        cast(coalesce(sum(turns) filter (where zone = 'compact'), 0) as bigint) as compact_turns,
        cast(coalesce(sum(turns) filter (where zone = 'stop'), 0) as bigint) as stop_turns
    from daily_zones
    where in_months(day) and is_ours(workload, team)
    group by last_day(day), workload, policy_mode
)

select
    *,
    count(*) over same_month as all_rows,
    cast(coalesce(sum(all_turns) filter (where policy_mode = 'enforce') over same_month, 0) as bigint)
        as enforced_turns
from grouped
window same_month as (partition by month_end)
qualify row_number() over (same_month order by all_turns desc, workload asc, policy_mode asc) <= 12
order by month_end, workload, policy_mode
