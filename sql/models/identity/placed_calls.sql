-- Calls and markers in their stream and turn. A call with no conversation is a stream of its own.
-- store: inline
-- noqa: disable=AM04

with placed as (
    select
        merged_calls.* exclude (stream, turn_number, service_tier),
        coalesce(merged_calls.stream, derived_turns.stream, 'main') as stream,
        coalesce(merged_calls.turn_number, derived_turns.turn_number) as turn_number,
        derived_turns.call_id is not null as is_turn_derived,
        coalesce(merged_calls.service_tier, 'standard') as service_tier
    from merged_calls
    left join derived_turns on merged_calls.call_id = derived_turns.call_id
)

select
    *,
    case
        when conversation_ref is null then call_id
        else stable_id(concat(workload, chr(31), conversation_ref, chr(31), stream))
    end as stream_id
from placed
