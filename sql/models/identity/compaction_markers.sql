-- A log's own notes that a compaction happened. They cost nothing and are not calls.
-- grain: call_id

select
    call_id,
    copies,
    event_time,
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
