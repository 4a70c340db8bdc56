-- The conversations that began each day, by version and mode, with all that they went on to cost.
-- Those that changed version or mode on the way, or lack a rate or some usage, are only counted.
-- refresh: day
-- noqa: disable=LT09

with sorted as (
    select
        day, workload, policy_version, policy_mode, conversation_ref is not null as has_conversation, is_comparable,
        turns, stopped_turns, compactions, input_tokens, cost, modelled_cost
    from policy_conversations
    union all
    select
        day, workload, policy_version, policy_mode, has_conversation, is_comparable,
        turns, stopped_turns, compactions, input_tokens, cost, modelled_cost
    from pruned_conversations
)

select
    day,
    workload,
    policy_version,
    policy_mode,
    is_comparable,
    count(*) as units,
    count(*) filter (where has_conversation) as conversations,
    cast(sum(turns) as bigint) as turns,
    cast(sum(stopped_turns) as bigint) as stopped_turns,
    cast(sum(compactions) as bigint) as compactions,
    cast(sum(input_tokens) as bigint) as input_tokens,
    coalesce(sum(cost), 0) as cost,
    sum(modelled_cost) as modelled_cost,
    coalesce(sum(cost) filter (where has_conversation), 0) as conversation_cost,
    -- A decimal, since a sum of floats differs from run to run.
    sum(try_cast(cast(cost as double) * cast(cost as double) as decimal(38, 14)))
    filter (where has_conversation) as squared_cost
from sorted
group by day, workload, policy_version, policy_mode, is_comparable
