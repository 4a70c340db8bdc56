-- The daily spend that each budget covers, in its month and in the two before, which its forecast learns from.
-- grain: month, scope, name, day
-- noqa: disable=LT09

with owners as (
    select distinct
        workload,
        team
    from daily_spend
),

-- A line covers a whole team, a whole workload, a team's share of a workload, or everything.
covered as (
    select budget_parts.month, budget_parts.scope, budget_parts.name, owners.workload, owners.team
    from budget_parts
    inner join owners on budget_parts.workload = owners.workload
    where budget_parts.team is null or budget_parts.team = owners.team
    union
    select budget_parts.month, budget_parts.scope, budget_parts.name, owners.workload, owners.team
    from budget_parts
    inner join owners on budget_parts.team is null or budget_parts.team = owners.team
    where budget_parts.workload is null
),

months as (
    select
        *,
        unnest([month, month - interval 1 month, month - interval 2 months]) as spend_month
    from covered
)

select
    months.month,
    months.scope,
    months.name,
    daily_spend.day,
    sum(daily_spend.cost) as cost,
    cast(sum(daily_spend.unpriced_tokens) as bigint) as unpriced_tokens
from months
inner join daily_spend
    on months.workload is not distinct from daily_spend.workload
    and months.team is not distinct from daily_spend.team
    and months.spend_month = date_trunc('month', daily_spend.day)
group by all
