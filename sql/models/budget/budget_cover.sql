-- Whose spend each budget covers. A line is for a team's share of a workload, a workload, a team or everything.
-- store: view

with owners as (
    select distinct
        workload,
        team
    from daily_spend
),

spellings as (
    select
        *,
        unnest([workload, workload, null, null]) as line_workload,
        unnest([team, null, team, null]) as line_team
    from owners
)

select distinct
    budget_parts.month,
    budget_parts.scope,
    budget_parts.name,
    budget_parts.is_stated,
    spellings.workload,
    spellings.team
from budget_parts
inner join spellings
    on budget_parts.workload is not distinct from spellings.line_workload
    and budget_parts.team is not distinct from spellings.line_team
