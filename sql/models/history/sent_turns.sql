-- The turn calls whose prompt size is known. A call with neither conversation nor turn has turn_order -1.
-- A prompt of 0 tokens is how many applications log a request that failed: it is nobody's previous turn.
-- store: inline

select
    call_id,
    stream_id,
    card_id,
    event_time,
    day,
    workload,
    conversation_ref,
    stream,
    turn_number,
    retry_count,
    model,
    provider,
    policy_version,
    input_tokens,
    uncached_tokens,
    cache_read_tokens,
    cache_write_tokens,
    cache_write_long_tokens,
    audio_input_tokens,
    cached_audio_tokens,
    output_tokens,
    input_tokens_estimated,
    fixed_tokens_estimated,
    new_tokens_estimated,
    attachment_tokens_estimated,
    tool_result_tokens_estimated,
    post_compaction_tokens_estimated,
    compaction_triggered,
    actual_basis,
    quality_anchor_status,
    error_class,
    cost,
    output_cost,
    fee_cost,
    unpriced_tokens,
    coalesce(turn_number, -1) as turn_order
from priced_calls
where call_kind = 'turn' and input_tokens > 0
