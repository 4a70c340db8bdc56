-- Calls with several facts, each reduced to one row. No choice here depends on the order of loading.
-- store: scratch
-- noqa: disable=AM04, RF02

-- Fields that must agree with each other come from one copy. A struct's leading members rank the copies.
with chosen as (
    select
        call_id,
        min(fact_id) as fact_id,
        count(*) as copies,
        count(output_tokens) as copies_with_output,
        count(nullif(cache_write_tokens + cache_write_long_tokens, 0)) as copies_with_writes,
        count(coalesce(input_tokens, output_tokens)) as copies_with_usage,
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
            'is_observed': log_format in ('otel', 'langfuse', 'litellm'),
            'is_aside': coalesce(stream, '') <> 'main',
            'event_time': event_time,
            'conversation_ref': conversation_ref,
            'stream': stream,
            'turn_number': turn_number,
            'call_kind': call_kind,
            'workload': workload
        }) as place,
        min(workload) as any_workload,
        -- An application knows its workload better than a log that it passed through.
        min(workload) filter (where log_format in ('events', 'responses', 'mapped')) as stated_workload,
        max(call_kind) filter (where pass_count > 0) as itemised_kind,
        max({
            'pass_count': pass_count,
            'has_input': input_tokens is not null,
            'has_cache_fields': cache_read_tokens is not null,
            'has_lifetimes': coalesce(cache_write_long_tokens > 0, false),
            'has_audio': coalesce(audio_input_tokens > 0, false),
            'output_tokens': coalesce(output_tokens, -1),
            'input_tokens': input_tokens,
            'cache_read_tokens': cache_read_tokens,
            'cache_write_long_tokens': cache_write_long_tokens,
            'cache_write_tokens': cache_write_tokens,
            'audio_input_tokens': audio_input_tokens,
            'cached_audio_tokens': cached_audio_tokens
        }) filter (where has_actual) as prompt,
        max({
            'pass_count': pass_count,
            'output_tokens': output_tokens,
            'audio_output_tokens': coalesce(audio_output_tokens, -1),
            'image_output_tokens': coalesce(image_output_tokens, -1),
            'reasoning_tokens': coalesce(reasoning_tokens, -1)
        }) filter (where output_tokens is not null) as reply,
        -- An estimate's tier was only asked for.
        max({
            'output_tokens': coalesce(output_tokens, -1),
            'is_special': service_tier <> 'standard',
            'service_tier': service_tier
        }) filter (where has_actual and service_tier is not null) as served,
        max(service_tier) as any_tier
    from copied_facts
    group by call_id
),

merged as (
    select
        chosen.* exclude (place, any_workload, stated_workload, itemised_kind, prompt, reply, served, any_tier),
        merged_labels.* exclude (call_id),
        coalesce(chosen.itemised_kind, chosen.place.call_kind) as call_kind,
        coalesce(
            case when chosen.place.is_observed then chosen.stated_workload end,
            chosen.place.workload,
            chosen.stated_workload,
            chosen.any_workload
        ) as workload,
        chosen.place.conversation_ref,
        chosen.place.stream,
        chosen.place.turn_number,
        case when chosen.has_actual then chosen.served.service_tier else chosen.any_tier end as service_tier,
        chosen.prompt.input_tokens,
        chosen.prompt.cache_read_tokens,
        chosen.prompt.cache_write_tokens,
        chosen.prompt.cache_write_long_tokens,
        chosen.prompt.audio_input_tokens,
        chosen.prompt.cached_audio_tokens,
        chosen.reply.output_tokens,
        nullif(chosen.reply.audio_output_tokens, -1) as audio_output_tokens,
        nullif(chosen.reply.image_output_tokens, -1) as image_output_tokens,
        nullif(chosen.reply.reasoning_tokens, -1) as reasoning_tokens
    from chosen
    inner join merged_labels on chosen.call_id = merged_labels.call_id
)

select columns(lambda name: name not in getvariable('unlogged_fields'))  -- noqa: AL03
from merged
