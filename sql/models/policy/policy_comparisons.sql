-- Each month's cost per unit of work, by policy version and mode. Public.
-- store: view

with conversations as (
    select
        cast(date_trunc('month', day) as date) as month,
        workload,
        policy_version,
        policy_mode,
        min(day) as first_day,
        cast(coalesce(sum(units) filter (where not is_comparable), 0) as bigint) as left_out,
        cast(coalesce(sum(conversations) filter (where is_comparable), 0) as bigint) as conversations,
        cast(sum(turns) filter (where is_comparable) as bigint) as turns,
        cast(sum(stopped_turns) filter (where is_comparable) as bigint) as stopped_turns,
        cast(sum(compactions) filter (where is_comparable) as bigint) as compactions,
        cast(sum(input_tokens) filter (where is_comparable) as bigint) as input_tokens,
        sum(cost) filter (where is_comparable) as cost,
        sum(modelled_cost) filter (where is_comparable) as modelled_cost,
        sum(conversation_cost) filter (where is_comparable) as conversation_cost,
        cast(sum(squared_cost) filter (where is_comparable) as double) as squared_cost
    from daily_policy_costs
    group by month, workload, policy_version, policy_mode
),

task_days as (
    select * from daily_policy_tasks
    union all
    select * from pruned_tasks
),

whole_tasks as (
    select
        cast(date_trunc('month', min(day)) as date) as month,
        workload,
        min(policy_version) as version,
        min(policy_mode) as mode,
        sum(cost) as cost
    from task_days
    group by workload, task_ref
    having count(distinct policy_version) < 2 and count(distinct policy_mode) < 2 and not bool_or(is_cost_unknown)
),

tasks as (
    select
        month,
        workload,
        version,
        mode,
        count(cost) as tasks,
        sum(cost) as cost
    from whole_tasks
    group by month, workload, version, mode
)

select
    groups.month,
    groups.workload,
    groups.policy_version,
    groups.policy_mode,
    groups.first_day,
    groups.conversations,
    groups.left_out,
    groups.turns,
    tasks.tasks,
    groups.compactions,
    groups.stopped_turns,
    groups.input_tokens,
    groups.cost,
    groups.modelled_cost,
    divide_money(groups.conversation_cost, nullif(groups.conversations, 0)) as cost_per_conversation,
    -- Half the 95% interval of that mean.
    case
        when groups.conversations >= 5 then student_t(groups.conversations - 1) * sqrt(greatest(
                0, groups.squared_cost - power(groups.conversation_cost, 2) / groups.conversations
            ) / (groups.conversations - 1) / groups.conversations)
    end as margin_per_conversation,
    divide_money(groups.cost, nullif(groups.turns, 0)) as cost_per_turn,
    divide_money(tasks.cost, nullif(tasks.tasks, 0)) as cost_per_task
from conversations as groups
left join tasks
    on groups.month = tasks.month
    and groups.workload = tasks.workload
    and groups.policy_version is not distinct from tasks.version
    and groups.policy_mode is not distinct from tasks.mode
