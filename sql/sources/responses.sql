-- Provider responses, bare or in an envelope of cost-event fields: one record per pass.
-- noqa: disable=AL03, LT02, PRS

-- Every mention of a part of a struct costs DuckDB the struct's whole width, so the widest are taken apart.
with flat as (
    select
        * exclude (body),
        body is null as is_broken,
        is_array_line(text) as is_array,
        unnest(body)
    from entries
),

with_dialect as (
    select
        *,
        either(usagemetadata, usage_metadata) as gemini_text,
        case
            when greatest(gemini_text, usage.total_input_tokens) is not null then 'gemini'
            when usage.prompt_tokens is not null then 'openai'
            when greatest(usage.inputtokens, usage.outputtokens) is not null then 'bedrock'
            when greatest(usage.input_tokens, usage.output_tokens) is null then null
            when type like 'message%' then 'anthropic'
            when object like 'response%' or usage.input_tokens_details.cached_tokens is not null then 'openai'
            else 'anthropic'
        end as dialect
    from flat
),

sorted as (
    select
        *,
        case when dialect = 'openai' then openai_parts(usage) end as openai,
        case when dialect = 'gemini' then gemini_usage(coalesce(gemini_text, interaction_usage(usage))) end as gemini,
        case
            when dialect = 'gemini' then list_unique(flatten(list_transform(candidates, lambda candidate: coalesce(
                candidate.groundingmetadata.websearchqueries, candidate.grounding_metadata.web_search_queries
            ))))
        end as search_queries,
        case
            when dialect is null and has_response then coalesce(input_tokens, inputtokens, totaltokens, total_tokens)
        end as preflight,
        case
            when is_broken then true
            when dialect is not null and (has_response or envelope is null) then true
            else coalesce(try(holds_response(text)), false)
        end as is_ours
    from with_dialect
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
            when 'openai' then openai_counts(openai, prompt_cache_options.ttl)
            when 'gemini' then gemini_counts(gemini, coalesce(search_queries > 0, false))
            when 'bedrock' then bedrock_counts(
                usage.inputtokens,
                coalesce(usage.cachereadinputtokens, usage.cachereadinputtokencount),
                coalesce(usage.cachewriteinputtokens, usage.cachewriteinputtokencount),
                bedrock_long_writes(usage.cachedetails),
                usage.outputtokens
            )
        end as counts,
        coalesce(id, responseid, response_id, responsemetadata.requestid) as provider_id,
        coalesce(
            filled(envelope.event_time), created, created_at, createtime, create_time,
            responsemetadata.httpheaders.date
        ) as time_text,
        bare_model(case
            -- Bedrock's price depends on the routing prefix, which only the request has.
            when regexp_matches(envelope.model, '^arn:|(^|\.)anthropic\.') then envelope.model
            else coalesce(nullif(model, ''), modelversion, model_version, envelope.model)
        end) as model_name,
        list_transform(output, lambda item: item.type) as item_types
    from sorted
    -- What is left has no usage, and cost nothing.
    where is_broken or not is_ours or coalesce(dialect, preflight) is not null or usage is not null
),

-- All that the passes of a response share, since whatever follows an `unnest` is slower.
described as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        day_first,
        dropped_names,
        is_provisional and is_broken and problem is null as is_unfinished,
        coalesce(problem, case
            when is_broken then 'is not valid JSON; write one complete object per record'
            when is_array then 'is an array; write one object per line'
            when not is_ours then getvariable('for_companion')
            when coalesce(dialect, preflight) is null
                then 'has a usage block of no known provider; log a cost event instead'
            when type = 'message_delta' and envelope.request_id is null
                then 'is the end of a stream that nothing ties to its start; give both envelopes one request_id'
            when time_text is null
                then 'is missing; log it in an envelope: {"event_time": "2026-08-12T09:30:00Z", "response": {…}}'
            when model_name is null then 'is missing; log it in an envelope: {"model": "…", "response": {…}}'
        end) as record_problem,
        case
            when is_broken or not is_ours then null
            when time_text is null then 'event_time'
            when model_name is null then 'model'
        end as record_problem_field,
        time_text,
        either(nullif(provider_id, ''), envelope.request_id) as request_id,
        case when provider_id <> '' then true end as is_provider_id,
        model as stated_model,
        model_name,
        coalesce(envelope.provider, case dialect when 'bedrock' then 'aws' when 'gemini' then 'google' end) as provider,
        anthropic_tier(usage) as usage_tier,
        case
            when is_batch or lower(envelope.service_tier) = 'batch' then 'batch'
            -- These windows are discounted, by an amount that is on no list.
            when completion_window in ('2h', '8h') then 'window_' || completion_window
            else coalesce(
                usage_tier, service_tier, case when dialect = 'gemini' then gemini_tier(gemini) end, servicetier.type,
                case when envelope is not null then envelope.service_tier end
            )
        end as tier,
        either(anthropic_region(usage), envelope.region) as region,
        coalesce(envelope.workload, impersonal(metadata_label(metadata))) as workload_label,
        coalesce(
            envelope.conversation_ref,
            if(prefix(conversation, '{'), try(json_extract_string(conversation, '/id')), conversation)
        ) as conversation_label,
        object = 'response.compaction' as is_compaction_response,
        counts,
        case
            when dialect = 'gemini'
                then cast(nullif(gemini_modality(gemini.candidatestokensdetails, 'image'), 0) as bigint)
        end as image_output_tokens_actual,
        coalesce(
            tool_usage.web_search.num_requests,
            -- Gemini charges per grounded prompt up to 2.5, and per query from 3 on.
            case
                when search_queries > 0
                    then cast(if(regexp_matches(model_name, 'gemini-[12]'), 1, search_queries) as varchar)
            end,
            -- Opening a page is a web_search_call too, but is not billed.
            case when list_contains(item_types, 'web_search_call') then cast(nullif(len(list_filter(
                output, lambda item: item.type = 'web_search_call' and coalesce(item.action.type, 'search') = 'search'
            )), 0) as varchar) end
        ) as web_searches,
        cast(nullif(len(list_filter(item_types, lambda kind: kind = 'file_search_call')), 0) as varchar)
            as file_searches,
        preflight,
        coalesce(
            case when not is_batch then envelope.result end,
            case when status in ('completed', 'incomplete', 'failed', 'cancelled') then status end
        ) as result,
        metrics.latencyms as provider_latency,
        lifetime_gap(counts, coalesce(openai_lifetimes(openai), prompt_cache_options.ttl, usage.cachedetails[1].ttl))
            as counts_gap,
        is_first_snapshot or status in ('queued', 'in_progress') as is_streaming,
        list_contains(item_types, 'compaction') as holds_compaction,
        list_has_any(item_types, ['image_generation_call', 'code_interpreter_call']) as has_tool_fee,
        to_reference(previous_response_id) as previous_id,
        case when provider_id <> envelope.request_id then to_reference(envelope.request_id) end as caller_id,
        envelope.stream,
        envelope.call_kind,
        envelope.turn_number,
        envelope.retry_count,
        envelope.team,
        envelope.task_ref,
        envelope.estimator,
        envelope.policy_version,
        envelope.policy_mode,
        -- What the caller measured or decided is about its request, not about a pass that the provider added.
        case when envelope is not null then {
            'decision': envelope.decision,
            'fallback': envelope.fallback,
            'compaction_triggered': envelope.compaction_triggered,
            'actual_basis': envelope.actual_basis,
            'quality_anchor_status': envelope.quality_anchor_status,
            'error_class': envelope.error_class,
            'tool_tokens_actual': envelope.tool_tokens_actual,
            'fixed_tokens_estimated': envelope.fixed_tokens_estimated,
            'new_tokens_estimated': envelope.new_tokens_estimated,
            'attachment_tokens_estimated': envelope.attachment_tokens_estimated,
            'tool_result_tokens_estimated': envelope.tool_result_tokens_estimated,
            'post_compaction_tokens_estimated': envelope.post_compaction_tokens_estimated,
            'compaction_threshold_tokens': envelope.compaction_threshold_tokens
        } end as request,
        envelope.latency_ms as stated_latency,
        envelope.input_tokens_estimated as stated_estimate,
        envelope.web_searches_actual as stated_web_searches,
        envelope.file_searches_actual as stated_file_searches,
        case when dialect = 'anthropic' then anthropic_passes(usage) else [null] end as response_passes
    from counted
),

itemised as (
    select
        * exclude (response_passes),
        unnest(response_passes) as pass
    from described
),

passes as (
    select
        *,
        coalesce(is_compaction_response or pass.pass_type = 'compaction', false) as is_compaction,
        coalesce(pass.pass_number, 0) = 0 as is_answer
    from itemised
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    dropped_names,
    is_unfinished,
    coalesce(record_problem, pass.usage_problem) as problem,
    if(record_problem is null, pass.usage_problem_field, record_problem_field) as problem_field,
    time_text as event_time,
    request_id,
    is_provider_id,
    pass.pass_number,
    pass.pass_count,
    either(nullif(pass.pass_model, stated_model), model_name) as model,
    provider,
    tier as service_tier,
    region,
    workload_label as workload,
    conversation_label as conversation_ref,
    if(pass.pass_type = 'advisor_message', coalesce(stream, 'main') || ':advisor', stream) as stream,
    case when is_compaction then 'compaction' else call_kind end as call_kind,
    unnest(pass_counts(pass, counts)),
    image_output_tokens_actual,
    coalesce(pass.web_searches_actual, web_searches, if(is_answer, stated_web_searches, null)) as web_searches_actual,
    coalesce(file_searches, if(is_answer, stated_file_searches, null)) as file_searches_actual,
    case when is_answer then coalesce(stated_estimate, preflight) end as input_tokens_estimated,
    case when is_answer then coalesce(stated_latency, provider_latency) end as latency_ms,
    result,
    turn_number,
    retry_count,
    team,
    task_ref,
    estimator,
    policy_version,
    policy_mode,
    unnest(case when is_answer then request end),
    to_notes(
        gaps := concat_ws(
            ',',
            counts_gap,
            lifetime_gap(pass, pass.cache_write_long_tokens_actual),
            case when is_streaming then 'final_output' end,
            case when not is_compaction and holds_compaction then 'compaction_cost' end,
            case when has_tool_fee then 'tool_fee' end
        ),
        previous_id := previous_id,
        caller_id := caller_id
    ) as notes
from passes
