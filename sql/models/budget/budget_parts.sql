-- The lines of budgets.csv that make up each budget. A team or the total that has none of its own sums those beneath
-- it, and a workload's line inside a team that has a budget is not counted again.
-- grain: month, scope, name, line
-- noqa: disable=LT09

with months as (
    select workload, team, last_day(day) as month_end, sum(cost) as cost
    from daily_spend
    group by all
),

team_spend as (
    select budget_lines.line, months.team, months.cost
    from budget_lines
    inner join months on budget_lines.workload = months.workload
    -- Before its first call in the month, a workload is in the teams of the nearest month that has calls.
    qualify dense_rank() over (
            partition by budget_lines.line
            order by abs(date_diff('month', budget_lines.month, months.month_end)), months.month_end
        ) = 1
),

homes as (
    select
        line,
        first(team order by team is null asc, cost desc nulls last, team asc) as team,
        count(*) = 1 as is_sole_team
    from team_spend
    group by line
),

lines as (
    select
        budget_lines.*,
        coalesce(budget_lines.team, homes.team) as home_team,
        budget_lines.team is not null or homes.is_sole_team as is_all_in_team,
        bool_or(budget_lines.workload is null and budget_lines.team is null)
            over (partition by budget_lines.month) as has_total_line,
        home_team is not null
        and bool_or(budget_lines.workload is null) over (partition by budget_lines.month, home_team) as has_team_line,
        -- A line for a whole workload takes in those for its teams' shares.
        budget_lines.workload is not null and budget_lines.team is not null
        and bool_or(budget_lines.team is null) over workload_month as is_share,
        budget_lines.workload is not null and budget_lines.team is null
        and bool_or(budget_lines.team is not null) over workload_month as has_shares
    from budget_lines
    left join homes on budget_lines.line = homes.line
    window workload_month as (partition by budget_lines.month, budget_lines.workload)
)

select month, 'workload' as scope, workload as name, line, amount, workload, null as team, true as is_stated
from lines
where workload is not null and not is_share
union all
select month, 'team' as scope, home_team as name, line, amount, workload, home_team, workload is null as is_stated
from lines
where home_team is not null and is_all_in_team and (workload is null) = has_team_line and not has_shares
union all
select
    month,
    'total' as scope,
    null as name,
    line,
    if(is_share or (has_team_line and workload is not null), 0, amount) as amount,
    workload,
    if(workload is null, team, null) as team,
    has_total_line as is_stated
from lines
where (workload is null and team is null) = has_total_line
