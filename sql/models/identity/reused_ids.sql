-- Request ids logged on different turns. Such an id identifies nothing, so its records are all kept.
-- grain: id_key

select
    id_key,
    min(request_id) as request_id,
    count(*) as records,
    min(event_time) as first_seen_at
from keyed_facts
where request_id is not null and turn_number is not null
group by id_key
having
    min(turn_number) <> max(turn_number)
    or min(call_kind) <> max(call_kind)
    -- A resumed conversation copies its past under a new name, but with the same prompt sizes.
    or (
        (
            min(conversation_ref) <> max(conversation_ref)
            or min(coalesce(stream, 'main')) <> max(coalesce(stream, 'main'))
        )
        and min(input_tokens) <> max(input_tokens)
    )
