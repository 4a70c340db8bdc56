-- Request ids logged on different turns, or on what are plainly different calls. Such an id identifies nothing,
-- so its records are all kept.
-- grain: id_key
-- refresh: conversation

select
    id_key,
    min(fact_id) as fact_id,
    min(request_id) as request_id,
    count(*) as records,
    min(event_time) as first_seen_at
from keyed_facts
where request_id is not null and (turn_number is not null or log_format in ('events', 'mapped'))
group by id_key
having
    min(turn_number) <> max(turn_number)
    or min(call_kind) filter (where turn_number is not null) <> max(call_kind) filter (where turn_number is not null)
    -- Copies of a call have one prompt size, even in a resumed conversation under a new name.
    or (
        min(input_tokens) <> max(input_tokens)
        and (
            min(conversation_ref) <> max(conversation_ref)
            or min(coalesce(stream, 'main')) <> max(coalesce(stream, 'main'))
            or max(epoch_us(event_time)) filter (where has_actual)
            - min(epoch_us(event_time)) filter (where has_actual) > 60000000
        )
    )
