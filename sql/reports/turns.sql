-- The named conversations' calls in the month, in order of time. A long one is cut into 60 steps, with the mean
-- tokens and the total cost of each. Runs after named_calls.sql.
-- noqa: disable=RF02

with named as (
    select
        unnest(getvariable('named_workloads')) as workload,
        unnest(getvariable('named_conversations')) as conversation_ref,
        generate_subscripts(getvariable('named_conversations'), 1) as place
),

theirs as materialized (
    select
        call_id,
        workload,
        conversation_ref,
        event_time,
        stream,
        turn_number,
        call_kind,
        compaction_triggered,
        input_tokens,
        output_tokens,
        cost
    from priced_calls
    where is_ours(workload, team) and has_actual
),

parts as materialized (
    select
        call_id,
        fixed_tokens,
        history_tokens,
        unattributed_tokens,
        new_tokens,
        history_cost,
        cache_miss_cost
    from turn_allocations
),

numbered as (
    select
        *,
        row_number() over (
            partition by place order by event_time, turn_number, call_kind, stream, call_id
        ) as call_number,
        (count(*) over (partition by place) - 1) // 60 + 1 as calls_per_step
    from theirs
    inner join named using (workload, conversation_ref)
    left join parts using (call_id)
)

select
    place,
    (call_number - 1) // calls_per_step as step,
    min(call_number) as first_call,
    count(*) as calls,
    count(*) filter (where call_kind = 'compaction' or compaction_triggered) as compactions,
    avg(input_tokens) as input_tokens,
    sum(fixed_tokens) / count(input_tokens) as fixed_tokens,
    sum(history_tokens) / count(input_tokens) as history_tokens,
    -- A summarising call's prompt is not split.
    sum(coalesce(unattributed_tokens, input_tokens)) / count(input_tokens) as unattributed_tokens,
    sum(new_tokens) / count(input_tokens) as new_tokens,
    avg(output_tokens) as output_tokens,
    sum(cost) as cost,
    sum(history_cost) as history_cost,
    sum(cache_miss_cost) as cache_miss_cost
from numbered
group by place, step
order by place, step
