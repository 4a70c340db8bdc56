-- Where each month's money went. The parts add up to its spend; one that nothing logged has no row.
-- owners: filtered

with turns as (
    select
        last_day(day) as month_end,
        [
            sum(fixed_cost),
            sum(history_cost),
            sum(new_cost) - coalesce(sum(attachment_cost), 0) - coalesce(sum(tool_result_cost), 0),
            sum(attachment_cost),
            sum(tool_result_cost),
            nullif(sum(unattributed_cost), 0),
            sum(output_cost)
        ] as costs
    from daily_history
    where in_months(day) and is_ours(workload, team)
    group by month_end
),

parts as (
    select
        month_end,
        generate_subscripts(costs, 1) as place,
        unnest(['fixed', 'history', 'new', 'attachments', 'tool_results', 'unattributed', 'output']) as part,
        unnest(costs) as cost
    from turns
    union all
    select
        last_day(day) as month_end,
        8 as place,
        'compaction' as part,
        sum(cost) as cost
    from daily_spend
    where in_months(day) and is_ours(workload, team) and call_kind = 'compaction'
    group by month_end
)

select
    month_end,
    part,
    cost
from parts
where cost is not null
order by month_end, place
