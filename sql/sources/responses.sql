-- Provider responses, bare or in an envelope of cost-event fields: one record per pass.
-- noqa: disable=AL03, LT02, PRS

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as raw
    from json_records
),

mended as (
    select
        * exclude (raw),
        if(contains(raw, '\ud') or contains(raw, '\uD') or not prefix(raw, '{'), mended_json(raw), raw) as text
    from decoded
    where problem is not null or not is_blank_line(raw)
),

enveloped as (
    select
        *,
        case
            -- A name's length is bounded so that the search skips through a long value, such as an image in base 64.
            when regexp_matches(
                text, '"(response|event_time|workload|conversation_ref|\w{1,40}_(actual|estimated))"\s*:'
            ) then try(from_json(text, getvariable('structure_envelope')))
        end as envelope
    from mended
),

-- OpenAI's batch line has a `response` of its own, which is no envelope's.
opened as (
    select
        *,
        coalesce(prefix(envelope.response, '{'), false) as has_response,
        if(has_response, envelope.response, text) as content
    from enveloped
),

wrapped as (
    select
        *,
        case
            when regexp_matches(
                content, '"(custom_id|status_code|response|message_start|metadata"\s*:\s*\{\s*"(usage|metrics))"'
            ) then try(from_json(content, getvariable('structure_wrapper')))
        end as wrapper
    from opened
),

bodies as (
    select
        * exclude (content, wrapper),
        coalesce(envelope.custom_id, wrapper.custom_id) is not null
        and coalesce(wrapper.body, wrapper.response.body, wrapper.result.message) is not null
        or envelope.processed_time is not null as is_batch,  -- The latter is Vertex's batch line.
        coalesce(wrapper.type = 'message_start', false) as is_first_snapshot,
        try(from_json(coalesce(
            wrapper.body,
            wrapper.response.body,
            wrapper.result.message,
            case when wrapper.type = 'message_start' then wrapper.message end,
            case when contains(wrapper.metadata, '"inputTokens"') then wrapper.metadata end,
            case when wrapper.response is not null then try(json_extract_string(content, '/response')) end,
            content
        ), getvariable('structure'))) as body
    from wrapped
),

sorted as (
    select
        *,
        body.usage,
        case
            when coalesce(body.usagemetadata, body.usage_metadata, body.usage.total_input_tokens) is not null
                then 'gemini'
            when body.usage.prompt_tokens is not null then 'openai'
            when coalesce(body.usage.inputtokens, body.usage.outputtokens) is not null then 'bedrock'
            when coalesce(body.usage.input_tokens, body.usage.output_tokens) is null then null
            when body.type like 'message%' then 'anthropic'
            when
                body.object like 'response%' or body.usage.input_tokens_details.cached_tokens is not null
                then 'openai'
            else 'anthropic'
        end as dialect,
        case
            when dialect = 'gemini'
                then gemini_usage(coalesce(body.usagemetadata, body.usage_metadata, interaction_usage(body.usage)))
        end as gemini,
        case
            when dialect = 'gemini' then list_unique(flatten(list_transform(body.candidates, lambda candidate: coalesce(
                candidate.groundingmetadata.websearchqueries, candidate.grounding_metadata.web_search_queries
            ))))
        end as search_queries,
        case
            when dialect is null and has_response
                then coalesce(body.input_tokens, body.inputtokens, body.totaltokens, body.total_tokens)
        end as preflight,
        case
            when body is null then true
            when dialect is not null and (has_response or envelope is null) then true
            else coalesce(try(holds_response(text)), false)
        end as is_ours
    from bodies
),

counted as (
    select
        * exclude (text),
        case when has_response and not is_batch and envelope.type is null then
            try(list_filter(
                json_keys(text), lambda name: name not in getvariable('event_fields') and name <> 'response'
            ))
        end as dropped_names,
        case dialect
            when 'openai' then openai_counts(usage, body.prompt_cache_options.ttl)
            when 'gemini' then gemini_counts(gemini, coalesce(search_queries > 0, false))
            when 'bedrock' then bedrock_counts(
                usage.inputtokens,
                coalesce(usage.cachereadinputtokens, usage.cachereadinputtokencount),
                coalesce(usage.cachewriteinputtokens, usage.cachewriteinputtokencount),
                bedrock_long_writes(usage.cachedetails),
                usage.outputtokens
            )
        end as counts,
        unnest(case when dialect = 'anthropic' then anthropic_passes(usage) else [null] end) as pass,
        coalesce(body.id, body.responseid, body.response_id, body.responsemetadata.requestid) as response_id,
        coalesce(
            filled(envelope.event_time), body.created, body.created_at, body.createtime, body.create_time,
            body.responsemetadata.httpheaders.date
        ) as time_text,
        bare_model(case
            -- Bedrock's price depends on the routing prefix, which only the request has.
            when regexp_matches(envelope.model, '^arn:|(^|\.)anthropic\.') then envelope.model
            else coalesce(nullif(body.model, ''), body.modelversion, body.model_version, envelope.model)
        end) as model_name,
        list_transform(body.output, lambda item: item.type) as item_types
    from sorted
    -- What is left has no usage, and cost nothing.
    where body is null or not is_ours or coalesce(dialect, preflight) is not null or usage is not null
),

passes as (
    select
        *,
        coalesce(body.object = 'response.compaction' or pass.pass_type = 'compaction', false) as is_compaction,
        coalesce(pass.pass_number, 0) = 0 as is_answer
    from counted
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    dropped_names,
    is_provisional and body is null and problem is null as is_unfinished,
    coalesce(problem, case
        when body is null then 'is not valid JSON; write one complete object per record'
        when not is_ours then getvariable('for_companion')
        when coalesce(dialect, preflight) is null
            then 'has a usage block of no known provider; log a cost event instead'
        when body.type = 'message_delta' and envelope.request_id is null
            then 'is the end of a stream that nothing ties to its start; give both envelopes one request_id'
        when time_text is null
            then 'is missing; log it in an envelope: {"event_time": "2026-08-12T09:30:00Z", "response": {…}}'
        when model_name is null then 'is missing; log it in an envelope: {"model": "…", "response": {…}}'
        else pass.usage_problem
    end) as problem,
    case
        when body is null or not is_ours then null
        when time_text is null then 'event_time'
        when model_name is null then 'model'
        else pass.usage_problem_field
    end as problem_field,
    time_text as event_time,
    coalesce(nullif(response_id, ''), envelope.request_id) as request_id,
    case when response_id <> '' then true end as is_provider_id,
    pass.pass_number,
    pass.pass_count,
    coalesce(nullif(pass.pass_model, body.model), model_name) as model,
    coalesce(envelope.provider, case dialect when 'bedrock' then 'aws' when 'gemini' then 'google' end) as provider,
    case
        when is_batch or lower(envelope.service_tier) = 'batch' then 'batch'
        -- These windows are discounted, by an amount that is on no list.
        when body.completion_window in ('2h', '8h') then 'window_' || body.completion_window
        else coalesce(
            anthropic_tier(usage), body.service_tier, gemini_tier(gemini), body.servicetier.type, envelope.service_tier
        )
    end as service_tier,
    coalesce(anthropic_region(usage), envelope.region) as region,
    coalesce(envelope.workload, impersonal(metadata_label(body.metadata))) as workload,
    coalesce(
        envelope.conversation_ref,
        if(prefix(body.conversation, '{'), try(json_extract_string(body.conversation, '/id')), body.conversation)
    ) as conversation_ref,
    if(pass.pass_type = 'advisor_message', coalesce(envelope.stream, 'main') || ':advisor', envelope.stream)
        as stream,
    case when is_compaction then 'compaction' else envelope.call_kind end as call_kind,
    coalesce(pass.input_tokens_actual, counts.input_tokens_actual) as input_tokens_actual,
    coalesce(pass.cached_tokens_actual, counts.cached_tokens_actual) as cached_tokens_actual,
    coalesce(pass.cache_write_tokens_actual, counts.cache_write_tokens_actual) as cache_write_tokens_actual,
    coalesce(pass.cache_write_long_tokens_actual, counts.cache_write_long_tokens_actual)
        as cache_write_long_tokens_actual,
    coalesce(pass.output_tokens_actual, counts.output_tokens_actual) as output_tokens_actual,
    coalesce(pass.reasoning_tokens_actual, counts.reasoning_tokens_actual) as reasoning_tokens_actual,
    counts.audio_input_tokens_actual,
    counts.cached_audio_tokens_actual,
    counts.audio_output_tokens_actual,
    cast(nullif(gemini_modality(gemini.candidatestokensdetails, 'image'), 0) as bigint) as image_output_tokens_actual,
    coalesce(
        pass.web_searches_actual,
        body.tool_usage.web_search.num_requests,
        -- Gemini charges per grounded prompt up to 2.5, and per query from 3 on.
        case
            when search_queries > 0
                then cast(if(regexp_matches(model_name, 'gemini-[12]'), 1, search_queries) as varchar)
        end,
        -- Opening a page is a web_search_call too, but is not billed.
        cast(nullif(len(list_filter(
            body.output, lambda item: item.type = 'web_search_call' and coalesce(item.action.type, 'search') = 'search'
        )), 0) as varchar),
        case when is_answer then envelope.web_searches_actual end
    ) as web_searches_actual,
    coalesce(
        cast(nullif(len(list_filter(item_types, lambda kind: kind = 'file_search_call')), 0) as varchar),
        case when is_answer then envelope.file_searches_actual end
    ) as file_searches_actual,
    case when is_answer then coalesce(envelope.input_tokens_estimated, preflight) end as input_tokens_estimated,
    coalesce(
        case when not is_batch then envelope.result end,
        case when body.status in ('completed', 'incomplete', 'failed', 'cancelled') then body.status end
    ) as result,
    envelope.turn_number,
    envelope.retry_count,
    envelope.team,
    envelope.task_ref,
    envelope.estimator,
    envelope.policy_version,
    envelope.policy_mode,
    -- What the caller measured or decided is about its request, not about a pass that the provider added.
    unnest(case when is_answer then {
        'decision': envelope.decision,
        'fallback': envelope.fallback,
        'compaction_triggered': envelope.compaction_triggered,
        'actual_basis': envelope.actual_basis,
        'quality_anchor_status': envelope.quality_anchor_status,
        'error_class': envelope.error_class,
        'latency_ms': coalesce(envelope.latency_ms, body.metrics.latencyms),
        'tool_tokens_actual': envelope.tool_tokens_actual,
        'fixed_tokens_estimated': envelope.fixed_tokens_estimated,
        'new_tokens_estimated': envelope.new_tokens_estimated,
        'attachment_tokens_estimated': envelope.attachment_tokens_estimated,
        'tool_result_tokens_estimated': envelope.tool_result_tokens_estimated,
        'post_compaction_tokens_estimated': envelope.post_compaction_tokens_estimated,
        'compaction_threshold_tokens': envelope.compaction_threshold_tokens
    } end),
    to_notes(
        gaps := concat_ws(
            ',',
            lifetime_gap(
                counts, coalesce(openai_lifetimes(usage), body.prompt_cache_options.ttl, usage.cachedetails[1].ttl)
            ),
            lifetime_gap(pass, pass.cache_write_long_tokens_actual),
            case when is_first_snapshot or body.status in ('queued', 'in_progress') then 'final_output' end,
            case when not is_compaction and list_contains(item_types, 'compaction') then 'compaction_cost' end,
            case when list_has_any(item_types, ['image_generation_call', 'code_interpreter_call']) then 'tool_fee' end
        ),
        previous_id := to_reference(body.previous_response_id),
        caller_id := case when response_id <> envelope.request_id then to_reference(envelope.request_id) end
    ) as notes
from passes
