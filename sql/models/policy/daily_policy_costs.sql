-- The conversations that began each day, by version and mode, with all that they went on to cost.
-- Those that changed version or mode on the way, or lack a rate or some usage, are only counted.
-- refresh: day

with sorted as (
    select
        *,
        not is_mixed and not is_cost_unknown as is_comparable
    from policy_conversations
)

select
    day,
    workload,
    policy_version,
    policy_mode,
    is_comparable,
    count(*) as units,
    count(conversation_ref) as conversations,
    cast(sum(turns) as bigint) as turns,
    cast(sum(stopped_turns) as bigint) as stopped_turns,
    cast(sum(compactions) as bigint) as compactions,
    cast(sum(input_tokens) as bigint) as input_tokens,
    coalesce(sum(cost), 0) as cost,
    coalesce(sum(cost) filter (where conversation_ref is not null), 0) as conversation_cost,
    -- A decimal, since a sum of floats differs from run to run.
    sum(try_cast(cast(cost as double) * cast(cost as double) as decimal(38, 14)))
    filter (where conversation_ref is not null) as squared_cost
from sorted
group by day, workload, policy_version, policy_mode, is_comparable
