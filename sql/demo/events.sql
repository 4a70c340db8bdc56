-- One cost event per call: each turn, its retry if it was cut short, and the summarising call before it.

with attempts as (
    select
        *,
        unnest(if(is_retried, [0, 1], [0])) as retry_count
    from turns
),

calls as (
    select
        conversation_ref,
        turn_number,
        'turn' as call_kind,
        retry_count,
        sent_at + to_seconds(6 * retry_count) as called_at,
        input_tokens,
        if(retry_count > 0, input_tokens, cached_prefix_tokens) as cached_prefix_tokens,
        true as is_cacheable,
        if(is_retried and retry_count = 0, reply_tokens // 3, reply_tokens) as output_tokens,
        estimated_tokens,
        fixed_tokens,
        new_tokens,
        attachment_tokens,
        tool_result_tokens,
        is_triggered,
        if(is_compacted, sent_tokens, null) as post_compaction_tokens,
        case when is_compacted then 'post_compaction' when is_triggered then 'pre_compaction' end as actual_basis,
        if(is_retried and retry_count = 0, 'incomplete', 'completed') as result
    from attempts
    union all by name
    select
        turns.conversation_ref,
        turns.turn_number,
        'compaction' as call_kind,
        0 as retry_count,
        turns.sent_at - to_seconds(12) as called_at,
        turns.previous_context_tokens + 150 as input_tokens,
        if(workloads.is_summary_cached and not turns.was_idle, turns.previous_input_tokens, 0)
            as cached_prefix_tokens,
        false as is_cacheable,
        turns.summary_tokens as output_tokens,
        if(turns.is_compacted, 'completed', 'failed') as result
    from turns
    inner join conversations on turns.conversation_ref = conversations.conversation_ref
    inner join workloads on conversations.workload = workloads.workload
    where turns.is_triggered
)

select
    strftime(calls.called_at, '%Y-%m-%dT%H:%M:%SZ') as event_time,
    'req_' || left(md5(concat(calls.conversation_ref, calls.turn_number, calls.call_kind, calls.retry_count)), 16)
        as request_id,
    conversations.workload,
    workloads.team,
    calls.conversation_ref,
    conversations.task_ref,
    calls.turn_number,
    calls.call_kind,
    conversations.model,
    conversations.policy_version,
    conversations.policy_mode,
    workloads.estimator,
    calls.estimated_tokens as input_tokens_estimated,
    calls.fixed_tokens as fixed_tokens_estimated,
    calls.new_tokens as new_tokens_estimated,
    calls.attachment_tokens as attachment_tokens_estimated,
    calls.tool_result_tokens as tool_result_tokens_estimated,
    calls.input_tokens as input_tokens_actual,
    calls.output_tokens as output_tokens_actual,
    case workloads.caching
        when 'explicit' then calls.cached_prefix_tokens
        when 'automatic' then calls.cached_prefix_tokens // 128 * 128
        else 0
    end as cached_tokens_actual,
    case
        when workloads.caching = 'explicit' and calls.is_cacheable
            then calls.input_tokens - calls.cached_prefix_tokens
    end as cache_write_tokens_actual,
    case when workloads.rolled_out_on is null or conversations.policy_mode is not null then workloads.compact_tokens end
        as compaction_threshold_tokens,
    calls.is_triggered as compaction_triggered,
    calls.post_compaction_tokens as post_compaction_tokens_estimated,
    calls.actual_basis,
    case when calls.post_compaction_tokens is not null then 'pass' end as quality_anchor_status,
    calls.result,
    if(calls.result = 'failed', 'compaction_failed', 'none') as error_class,
    calls.retry_count,
    long_tailed(request_id, 'latency', 500 + 9 * calls.output_tokens, 0.2) as latency_ms
from calls
inner join conversations on calls.conversation_ref = conversations.conversation_ref
inner join workloads on conversations.workload = workloads.workload
where calls.called_at < timestamp '2026-10-01'
