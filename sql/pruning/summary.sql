-- What `leaving` amounts to.

select
    count(distinct [priced_calls.workload, priced_calls.conversation_ref]) filter (
        where priced_calls.conversation_ref is not null
    ) as conversations,
    count(priced_calls.call_id) as calls,
    sum(priced_calls.cost) as cost,
    count(*) > 0 or exists (
        select 1 from facts
        where facts.conversation_ref = getvariable('pruned_conversation')
    ) as has_records
from leaving
left join priced_calls on leaving.call_id = priced_calls.call_id
