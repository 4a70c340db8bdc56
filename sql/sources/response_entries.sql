-- Each record's response as `body`, taken out of any envelope, batch line or stream event around it.
-- noqa: disable=LT02, PRS

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as raw
    from json_records
),

-- A record is first taken for a bare response, unless it starts as an envelope does.
parsed as (
    select
        *,
        prefix(raw, '{"event_time"') or prefix(raw, '{"response"') as starts_as_envelope,
        case
            when starts_as_envelope then try(from_json(raw, getvariable('structure_envelope')))
        end as strict_envelope,
        case when not starts_as_envelope then try(from_json(raw, getvariable('structure'))) end as strict_entry
    from decoded
    where problem is not null or not is_blank_line(raw)
),

mended as (
    select
        * exclude (raw, strict_entry),
        if(strict_entry is null and strict_envelope is null, mended_json(raw), raw) as text,
        if(
            strict_entry is null and strict_envelope is null,
            try(from_json(mended_json(raw), getvariable('structure'))),
            strict_entry
        ) as entry
    from parsed
),

enveloped as (
    select
        * exclude (starts_as_envelope, strict_envelope),
        case
            when strict_envelope is not null then strict_envelope
            when greatest(
                entry.response, entry.event_time, entry.workload, entry.conversation_ref, entry.input_tokens_actual,
                entry.output_tokens_actual, entry.input_tokens_estimated
            ) is not null then try(from_json(text, getvariable('structure_envelope')))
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
            when if(
                envelope is not null,
                regexp_matches(
                    content, '"(custom_id|status_code|response|message_start|metadata"\s*:\s*\{\s*"(usage|metrics))"'
                ),
                greatest(entry.custom_id, entry.status_code) is not null or entry.type = 'message_start'
                or contains(entry.metadata, '"inputTokens"')
            ) then try(from_json(content, getvariable('structure_wrapper')))
        end as wrapper
    from opened
),

unwrapped as (
    select
        * exclude (content, wrapper),
        coalesce(envelope.custom_id, wrapper.custom_id) is not null
        and coalesce(wrapper.body, wrapper.response.body, wrapper.result.message) is not null
        or envelope.processed_time is not null as is_batch,  -- The latter is Vertex's batch line.
        coalesce(wrapper.type = 'message_start', false) as is_first_snapshot,
        coalesce(
            wrapper.body,
            wrapper.response.body,
            wrapper.result.message,
            case when wrapper.type = 'message_start' then wrapper.message end,
            case when contains(wrapper.metadata, '"inputTokens"') then wrapper.metadata end,
            case when wrapper.response is not null then try(json_extract_string(content, '/response')) end,
            case when envelope is not null then content end
        ) as inner_text
    from wrapped
)

select
    * exclude (inner_text, entry),
    if(inner_text is null, entry, try(from_json(inner_text, getvariable('structure')))) as body
from unwrapped
