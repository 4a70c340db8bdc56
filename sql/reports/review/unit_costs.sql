-- Mean cost per conversation, turn and task, beside last month's per turn: in all (no series), then by series.
-- A conversation or task counts in each month in which it spent, with that month's part.
-- owners: filtered

with named as (
    select
        last_day as month_end,
        workload,
        sum(priced_conversations) as conversations,
        sum(cost) as cost
    from monthly_conversations
    where is_our_month(monthly_conversations) and cost is not null
    group by month_end, workload
),

turns as (
    select
        last_day(day) as month_end,
        workload,
        sum(priced_turns) as turns,
        sum(cost) as cost
    from daily_outcomes
    where (in_months(day) or in_months(last_day(day) + 1)) and is_ours(workload, team)
    group by month_end, workload
),

summed as (
    select
        ranked.month_end,
        ranked.series,
        case when ranked.series > 0 then min(ranked.workload) end as workload,
        sum(named.conversations) as conversations,
        divide_money(sum(named.cost), sum(named.conversations)) as per_conversation,
        sum(tasked.tasks) as tasks,
        divide_money(sum(tasked.cost), sum(tasked.tasks)) as per_task,
        sum(turns.turns) as turns,
        divide_money(sum(turns.cost), nullif(sum(turns.turns), 0)) as per_turn
    from ranked_workloads as ranked
    inner join turns on ranked.month_end = turns.month_end and ranked.workload = turns.workload
    left join named on ranked.month_end = named.month_end and ranked.workload = named.workload
    left join monthly_tasks as tasked
        on ranked.month_end = tasked.last_day and ranked.workload = tasked.workload
        and is_our_month(tasked)  -- noqa: RF02
    group by ranked.month_end, rollup (ranked.series)
),

earlier as (
    select
        last_day(month_end + 1) as next_month_end,
        workload,
        divide_money(sum(cost), nullif(sum(turns), 0)) as per_turn
    from turns
    group by month_end, rollup (workload)
)

select
    summed.*,
    earlier.per_turn as previous_per_turn
from summed
left join earlier
    on summed.month_end = earlier.next_month_end
    and summed.workload is not distinct from earlier.workload
    and summed.series is distinct from 0
order by summed.month_end, summed.series is not null, summed.series = 0, summed.series
