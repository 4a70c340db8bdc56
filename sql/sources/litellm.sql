-- LiteLLM's spend logs and callback payloads. Their usage is in OpenAI's form for every provider.
-- noqa: disable=AL03, LT02, PRS

with described as (
    select
        *,
        try(from_json(entry.metadata, getvariable('structure_metadata'))) as metadata,
        coalesce(nullif(entry.request_id, ''), entry.id) as logged_id,
        -- The gateway answered from its own cache, so the provider was never called.
        coalesce(lower(entry.cache_hit) in ('true', 't', '1'), false)
        or coalesce(contains(logged_id, '_cache_hit'), false) as is_cache_hit
    from entries
),

merged as (
    select
        *,
        struct_update(
            either(metadata.usage_object, either(
                metadata.additional_usage_values,
                from_json(coalesce(try(json_extract(entry.response, '/usage')), '{}'), getvariable('structure_usage'))
            )),
            prompt_tokens := coalesce(nullif(entry.prompt_tokens, ''), metadata.usage_object.prompt_tokens),
            completion_tokens := coalesce(nullif(entry.completion_tokens, ''), metadata.usage_object.completion_tokens),
            total_tokens := null::varchar
        ) as usage
    from described
),

with_usage as (
    select
        *,
        openai_parts(usage) as parts
    from merged
),

counted as (
    select
        *,
        case
            when is_cache_hit then event_counts(0, 0, 0, 0, 0, null, null, null, null)
            else openai_counts(parts, null)
        end as counts,
        coalesce(
            nullif(metadata.team_alias, ''), nullif(metadata.user_api_key_team_alias, ''), nullif(entry.team_id, ''),
            metadata.team_id, metadata.user_api_key_team_id
        ) as team_name
    from with_usage
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    day_first,
    coalesce(problem, case
        when metadata is null and prefix(entry.metadata, '{')
            then 'has metadata that is not valid JSON; export it again'
    end) as problem,
    in_utc(entry.starttime) as event_time,
    case
        when is_cache_hit and not contains(logged_id, '_cache_hit') then logged_id || '_cache_hit' || entry.starttime
        else logged_id
    end as request_id,
    -- LiteLLM makes up such an id for providers that are not OpenAI, so another log may know the call by another.
    case when regexp_matches(logged_id, '^chatcmpl-[0-9a-f]{8}-[0-9a-f]{4}-') then false end as is_provider_id,
    bare_model(case
        when prefix(entry.model, entry.custom_llm_provider || '/')
            then regexp_replace(entry.model, '^[^/]+/(converse/|invoke/)?', '')
        else entry.model
    end) as model,
    provider_name(entry.custom_llm_provider) as provider,
    coalesce(
        case when usage.speed = 'fast' then 'fast' end,
        try(json_extract_string(nullif(entry.cost_breakdown, ''), '/service_tier')),
        metadata.cost_breakdown.service_tier,
        usage.service_tier,
        case when entry.call_type like '%retrieve_batch' then 'batch' end
    ) as service_tier,
    case when usage.inference_geo not in ('', 'not_available') then usage.inference_geo end as region,
    impersonal(case coalesce(getvariable('workload_from'), 'team')
        when 'team' then team_name
        when 'model_group' then entry.model_group
        else coalesce(tag_label(entry.request_tags), metadata_label(entry.metadata))
    end) as workload,
    impersonal(team_name) as team,
    -- A request that reached no model is no turn of its conversation.
    case when counts.input_tokens_actual <> 0 then session_reference(entry.session_id) end as conversation_ref,
    case entry.status when 'success' then 'completed' when 'failure' then 'failed' end as result,
    unnest(counts),
    case when not is_cache_hit then usage.server_tool_use.web_search_requests end as web_searches_actual,
    to_notes(
        gaps := lifetime_gap(counts, openai_lifetimes(parts)),
        claim := coalesce(nullif(entry.spend, ''), entry.response_cost)
    ) as notes
from counted
