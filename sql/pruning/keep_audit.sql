-- Writes down what the policy audit found in the calls in `leaving`, and what they cost per unit of work.
-- noqa: disable=RF02

insert into pruned_findings by name
select * exclude (stream_id, conversation_ref, stream, turn_order)
from turn_findings
where stream_id in (select leaving.stream_id from leaving);

insert into pruned_zones by name
select
    day,
    workload,
    team,
    policy_version,
    policy_mode,
    zone,
    basis,
    count(*) as turns
from policy_turns
where call_id in (select cast(leaving.call_id as varchar) from leaving)
group by all;

insert into pruned_errors by name
select
    day,
    workload,
    team,
    model,
    error_class,
    count(*) as calls
from priced_calls
where error_class <> 'none' and call_id in (select leaving.call_id from leaving)
group by all;

insert into pruned_conversations by name
select
    * exclude (stream_id, conversation_ref),
    conversation_ref is not null as has_conversation
from policy_conversations
where stream_id in (select leaving.stream_id from leaving);

insert into pruned_tasks by name
select * from leaving_tasks;

-- No stored reference has a space, so none is hashed twice.
update pruned_tasks
set task_ref = 'pruned ' || md5(getvariable('hash_key') || task_ref)
where not prefix(task_ref, 'pruned ') and task_ref not in (
        select priced_calls.task_ref from priced_calls
        where priced_calls.task_ref is not null and priced_calls.call_id not in (select leaving.call_id from leaving)
    );
