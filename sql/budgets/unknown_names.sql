-- The first twenty names in budgets.csv that no call has, each with the names that it might have meant.

with written as (
    select
        line,
        unnest(['workload', 'team']) as scope,
        unnest([workload, team]) as name
    from budget_lines
),

known as (
    select
        scope,
        list(distinct name order by name) filter (where name is not null) as names
    from owner_days
    group by scope
)

select
    min(written.line) as line,
    written.scope,
    written.name,
    known.names
from written
inner join known on written.scope = known.scope
where written.name is not null and not list_contains(coalesce(known.names, []), written.name)
group by written.scope, written.name, known.names
order by all
limit 20
