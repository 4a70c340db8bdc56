-- Calls with several facts, each reduced to one row. No choice here depends on the order of loading.
-- store: scratch
-- noqa: disable=RF03

with copied as (
    select call_id
    from fact_calls
    group by call_id
    having count(*) > 1
),

copies as (
    select
        sourced_facts.*,
        fact_calls.call_id,
        fact_calls.is_matched_by_size
    from fact_calls
    inner join copied on fact_calls.call_id = copied.call_id
    inner join sourced_facts on fact_calls.fact_id = sourced_facts.fact_id
),

-- Fields that must agree with each other come from one copy. A struct's leading members rank the copies.
chosen as (
    select
        call_id,
        count(*) as copies,
        bool_or(is_matched_by_size) as is_matched_by_size,
        bool_or(has_actual) as has_actual,
        coalesce(max(pass_count) = min(pass_count) and min(input_tokens) <> max(input_tokens), false)
            as has_conflicting_copies,
        coalesce(min(event_time) filter (where has_actual), min(event_time)) as event_time,
        min(log_format) as log_format,
        min(default_workload) as default_workload,
        coalesce(min(request_id) filter (where is_provider_id), min(request_id)) as request_id,
        max(pass_number) as pass_number,
        max(retry_count) as retry_count,
        -- A fork or a subagent may repeat a call; it belongs where it was first made.
        min({
            'lacks_conversation': conversation_ref is null,
            'lacks_turn': turn_number is null,
            'is_aside': coalesce(stream, '') <> 'main',
            'event_time': event_time,
            'conversation_ref': conversation_ref,
            'stream': stream,
            'turn_number': turn_number,
            'call_kind': call_kind,
            'workload': workload
        }) as place,
        min(workload) as any_workload,
        max(call_kind) filter (where pass_count > 0) as itemised_kind,
        max({
            'pass_count': pass_count,
            'has_input': input_tokens is not null,
            'has_cache_fields': cache_read_tokens is not null,
            'has_lifetimes': coalesce(cache_write_long_tokens > 0, false),
            'output_tokens': coalesce(output_tokens, -1),
            'input_tokens': input_tokens,
            'cache_read_tokens': cache_read_tokens,
            'cache_write_long_tokens': cache_write_long_tokens,
            'cache_write_tokens': cache_write_tokens
        }) filter (where has_actual) as prompt,
        max({
            'pass_count': pass_count,
            'output_tokens': output_tokens,
            'reasoning_tokens': coalesce(reasoning_tokens, -1)
        }) filter (where output_tokens is not null) as reply,
        -- An estimate names the model and tier that were asked for; the actual, those that served.
        -- A provider's own log names the model better than a caller's, which may hold a deployment's name.
        coalesce(
            max(model) filter (where pass_count > 0),
            max(model) filter (where log_format <> 'events'),
            max(model) filter (where has_actual),
            max(model)
        ) as model,
        coalesce(max(provider) filter (where has_actual), max(provider)) as provider,
        max({
            'output_tokens': coalesce(output_tokens, -1),
            'is_special': service_tier <> 'standard',
            'service_tier': service_tier
        }) filter (where has_actual and service_tier is not null) as served,
        max(service_tier) as any_tier,
        coalesce(max(region) filter (where has_actual), max(region)) as region,
        max(team) as team,
        max(task_ref) as task_ref,
        max(estimator) as estimator,
        max(policy_version) as policy_version,
        max(policy_mode) as policy_mode,
        max(decision) as decision,
        coalesce(max(nullif(fallback, 'none')), max(fallback)) as fallback,
        max(tool_tokens) as tool_tokens,
        max(web_searches) as web_searches,
        max(input_tokens_estimated) as input_tokens_estimated,
        max(fixed_tokens_estimated) as fixed_tokens_estimated,
        max(new_tokens_estimated) as new_tokens_estimated,
        max(attachment_tokens_estimated) as attachment_tokens_estimated,
        max(tool_result_tokens_estimated) as tool_result_tokens_estimated,
        max(post_compaction_tokens_estimated) as post_compaction_tokens_estimated,
        max(compaction_threshold_tokens) as compaction_threshold_tokens,
        bool_or(compaction_triggered) as compaction_triggered,
        max(actual_basis) as actual_basis,
        min(quality_anchor_status) as quality_anchor_status,  -- `fail` sorts first.
        coalesce(max(result) filter (where has_actual), max(result)) as result,
        coalesce(max(nullif(error_class, 'none')), max(error_class)) as error_class,
        max(latency_ms) as latency_ms
    from copies
    group by call_id
)

select
    * exclude (place, any_workload, itemised_kind, prompt, reply, served, any_tier),
    coalesce(itemised_kind, place.call_kind) as call_kind,
    coalesce(place.workload, any_workload) as workload,
    place.conversation_ref,
    place.stream,
    place.turn_number,
    case when has_actual then served.service_tier else any_tier end as service_tier,
    prompt.input_tokens,
    prompt.cache_read_tokens,
    prompt.cache_write_tokens,
    prompt.cache_write_long_tokens,
    reply.output_tokens,
    nullif(reply.reasoning_tokens, -1) as reasoning_tokens
from chosen
