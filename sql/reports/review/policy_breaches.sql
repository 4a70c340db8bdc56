-- Each month's twelve gravest findings, by workload.
-- owners: filtered

with grouped as (
    select
        last_day(day) as month_end,
        workload,
        finding,
        bool_or(is_serious) as is_serious,
        min(basis) as basis,
        cast(sum(turns) as bigint) as turns,
        min(day) as first_day,
        max(day) as last_day
    from daily_findings
    where in_months(day) and is_ours(workload, team)
    group by last_day(day), workload, finding
)

select
    *,
    count(*) over same_month as all_rows,
    cast(sum(turns) over same_month as bigint) as all_turns,
    min(basis) over same_month as all_basis,
    row_number() over (same_month order by is_serious desc, turns desc, workload asc, finding asc) as place
from grouped
window same_month as (partition by month_end)
qualify place <= 12
order by month_end, place
