-- Turns whose input fell although no compaction was logged. Public.
-- store: view

select
    cast(call_id as varchar) as call_id,
    day,
    workload,
    conversation_ref,
    stream,
    turn_number,
    input_tokens + reset_tokens as tokens_before,
    input_tokens as tokens_after
from turn_allocations
where reset_tokens is not null
