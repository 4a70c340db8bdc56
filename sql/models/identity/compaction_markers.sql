-- A log's own notes that a compaction happened. They cost nothing and are not calls.
-- grain: call_id
-- refresh: conversation

select
    call_id,
    fact_id,
    copies,
    event_time,
    cast(event_time at time zone (select settings.timezone from settings) as date) as day,
    workload,
    conversation_ref,
    stream,
    stream_id,
    turn_number,
    compaction_threshold_tokens,
    input_tokens_estimated as tokens_before,
    post_compaction_tokens_estimated as tokens_after
from placed_calls
where call_kind = 'marker'
