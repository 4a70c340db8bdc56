-- The page's own row of budget_status, then up to fifteen teams and fifteen workloads, those in trouble first.
-- owners: filtered
-- noqa: disable=AM04

select
    *,
    last_day(month) as month_end,
    is_page_owner(scope, name) as is_own,
    count(*) over kind as all_rows,
    count(budget) over kind as all_budgets,
    count(*) filter (where status in ('over', 'projected_over')) over kind as all_in_trouble,
    row_number() over (
        kind
        order by
            list_position(['over', 'projected_over', 'at_risk', 'unknown_name'], status) asc, budget is null asc,
            spend desc, name asc
    ) as place
from budget_status
where
    in_months(month)
    and (is_own or is_page_owner('total', null) or (scope = 'workload' and is_all_ours(month, name)))
window kind as (partition by month, scope)
qualify place <= 15
order by month_end asc, is_own desc, scope asc, place asc
