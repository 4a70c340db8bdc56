-- One row per call or compaction marker. Most have a single fact and skip the merge.
-- store: inline
-- noqa: disable=LT09, RF02, ST07, AM04, AM09

with whole_copies as (
    select * from merged_copies
    union all by name
    (select * from optional_fields limit 0)
),

merged as (
    select
        call_id, fact_id, 1 as copies, false as is_matched_by_size, false as has_conflicting_copies,
        coalesce(workload, default_workload) as workload,
        event_time, log_format, request_id, pass_number, retry_count, call_kind, conversation_ref, stream, turn_number,
        model, provider, service_tier, region, team, task_ref, estimator, policy_version, policy_mode, decision,
        fallback, has_actual, input_tokens, cache_read_tokens, cache_write_tokens, cache_write_long_tokens,
        output_tokens, reasoning_tokens, tool_tokens, web_searches, input_tokens_estimated, fixed_tokens_estimated,
        new_tokens_estimated, attachment_tokens_estimated, tool_result_tokens_estimated,
        post_compaction_tokens_estimated, compaction_threshold_tokens, compaction_triggered, actual_basis,
        quality_anchor_status, result, error_class, latency_ms, audio_input_tokens, cached_audio_tokens,
        audio_output_tokens, image_output_tokens, file_searches, is_billed_per_token
    from sourced_facts
    inner join fact_calls using (fact_id)
    anti join merged_copies using (call_id)

    union all

    select
        call_id, fact_id, copies, is_matched_by_size, has_conflicting_copies,
        coalesce(workload, default_workload) as workload,
        event_time, log_format, request_id, pass_number, retry_count, call_kind, conversation_ref, stream, turn_number,
        model, provider, service_tier, region, team, task_ref, estimator, policy_version, policy_mode, decision,
        fallback, has_actual, input_tokens, cache_read_tokens, cache_write_tokens, cache_write_long_tokens,
        output_tokens, reasoning_tokens, tool_tokens, web_searches, input_tokens_estimated, fixed_tokens_estimated,
        new_tokens_estimated, attachment_tokens_estimated, tool_result_tokens_estimated,
        post_compaction_tokens_estimated, compaction_threshold_tokens, compaction_triggered, actual_basis,
        quality_anchor_status, result, error_class, latency_ms, audio_input_tokens, cached_audio_tokens,
        audio_output_tokens, image_output_tokens, file_searches, is_billed_per_token
    from whole_copies
)

select
    merged.* exclude (event_time, conversation_ref),
    coalesce(merged.conversation_ref, linked_conversations.conversation_ref) as conversation_ref,
    coalesce(response_times.event_time, merged.event_time) as event_time
from merged
left join response_times on merged.request_id = response_times.request_id
left join linked_conversations on merged.call_id = linked_conversations.call_id
