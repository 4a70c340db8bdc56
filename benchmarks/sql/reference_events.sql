-- The generated turns with exactly the fields of the reference record: no request ids, no summarising calls.

select
    event_time,
    workload,
    conversation_ref,
    turn_number,
    model,
    policy_version,
    input_tokens_estimated,
    input_tokens_actual,
    output_tokens_actual,
    cached_tokens_actual,
    tool_result_tokens_estimated as tool_tokens_actual,
    compaction_threshold_tokens,
    compaction_triggered,
    post_compaction_tokens_estimated,
    coalesce(quality_anchor_status, 'not_run') as quality_anchor_status,
    result,
    if(actual_basis = 'pre_compaction', 'compaction_failed', 'none') as error_class,
    retry_count,
    latency_ms
from events
where call_kind = 'turn'
order by event_time, request_id
