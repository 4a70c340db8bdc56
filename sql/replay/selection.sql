-- The calls that a replay reads, and which of them it counts. Its variables are set by replay/recorded.py.

create or replace temp macro conversation_key(workload, conversation_ref, call_id) as
case when conversation_ref is null then hash(call_id) else hash(workload, conversation_ref) end;

create or replace temp macro is_asked_for(day, workload) as
day between getvariable('replay_since') and getvariable('replay_until')
and workload = coalesce(getvariable('replay_workload'), workload);

-- The costliest workloads are each a section, with totals of their own. The rest share the last.
create or replace temp table replay_groups as
with ranked as (
    select
        workload,
        row_number() over (order by sum(cost) desc nulls last, workload asc) - 1 as place
    from daily_spend
    where is_asked_for(day, workload)
    group by workload
),

writes as (
    select
        workload,
        model,
        sum(cache_write_tokens) as short_tokens,
        sum(cache_write_long_tokens) as long_tokens
    from daily_spend
    where day <= getvariable('replay_until')
    group by workload, model
)

select
    call_policies.workload,
    call_policies.model,
    call_policies.policy_version,
    call_policies.context_window_tokens,
    coalesce(writes.short_tokens + writes.long_tokens > 0, false) as logs_writes,
    coalesce(writes.long_tokens > writes.short_tokens, false) as writes_long,
    cast(dense_rank() over (order by call_policies.model) as integer) as model_key,
    cast(least(ranked.place, getvariable('replay_sections')) as tinyint) as section,
    cast(row_number() over (order by ranked.place, call_policies.model, call_policies.policy_version) - 1 as integer)
        as group_number
from call_policies
inner join ranked on call_policies.workload = ranked.workload
left join writes on call_policies.workload = writes.workload and call_policies.model = writes.model;

-- A conversation that crosses the first or last day is read whole, so that its cache and history are right.
create or replace temp view replay_calls as
with keyed as (
    select
        calls.*,
        replay_groups.section,
        replay_groups.group_number,
        replay_groups.model_key,
        replay_groups.logs_writes,
        replay_groups.writes_long,
        conversation_key(calls.workload, calls.conversation_ref, calls.call_id) as conversation_key
    from priced_calls as calls
    inner join replay_groups
        on calls.workload = replay_groups.workload
        and calls.model = replay_groups.model
        and coalesce(calls.policy_version, '') = replay_groups.policy_version
    where calls.has_actual and calls.workload = coalesce(getvariable('replay_workload'), calls.workload)
)

select
    *,
    is_asked_for(day, workload) and unpriced_tokens = 0 and cost is not null as is_counted
from keyed
where
    (getvariable('replay_sample') = 1 or conversation_key % 1000000 < getvariable('replay_sample') * 1000000)
    and (getvariable('replay_reads_around') or is_asked_for(day, workload));
