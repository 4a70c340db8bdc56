-- How many tasks had a priced call in each month, and their cost: by team, and for all teams together.
-- refresh: span of month_spans
-- engine: duckdb

select
    month_spans.first_day,
    month_spans.last_day,
    days.workload,
    grouping(days.team) = 1 as is_all_teams,
    days.team,
    count(distinct days.task_ref) as tasks,
    sum(days.cost) as cost
from conversation_days as days
inner join month_spans on last_day(days.day) = month_spans.last_day
where days.task_ref is not null and days.cost is not null
group by month_spans.first_day, month_spans.last_day, days.workload, rollup (days.team)
