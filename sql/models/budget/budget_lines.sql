-- The rows of budgets.csv under the ledger's names, which a file may spell in another case or with spaces.
-- grain: line

with names as (
    select distinct
        scope,
        name
    from owner_days
),

written as (
    select
        'workload' as scope,
        workload as name
    from budgets
    union
    select
        'team' as scope,
        team as name
    from budgets
),

matched as (
    select
        written.scope,
        written.name as written_name,
        case
            when bool_or(names.name = written.name) then written.name
            when count(*) = 1 then min(names.name)
        end as name
    from written
    inner join names
        on written.scope = names.scope
        and translate(nfc_normalize(lower(written.name)), ' _-', '')
        = translate(nfc_normalize(lower(names.name)), ' _-', '')
    group by written.scope, written.name
)

select
    budgets.line,
    budgets.month,
    coalesce(workloads.name, budgets.workload) as workload,
    coalesce(teams.name, budgets.team) as team,
    budgets.amount
from budgets
left join matched as workloads on workloads.scope = 'workload' and budgets.workload = workloads.written_name
left join matched as teams on teams.scope = 'team' and budgets.team = teams.written_name
