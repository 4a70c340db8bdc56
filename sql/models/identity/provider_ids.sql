-- Facts whose request id another log shows to be a provider's, or to be another name for one.
-- store: scratch

with names as (
    -- Gemini's and Bedrock's ids have no prefix by which a cost event's copy could be known.
    select
        request_id,
        request_id as provider_id
    from facts
    where
        log_format not in ('events', 'claude-code')
        and is_provider_id
        and not regexp_matches(request_id, '^(msg_|resp_)')
    union all
    select
        other_id as request_id,
        request_id as provider_id
    from fact_notes
    where other_id is not null
),

-- A caller's id holds only within its workload and conversation, and only if it names one response.
callers_names as (
    select
        caller_id,
        workload,
        conversation_ref,
        min(request_id) as provider_id
    from fact_notes
    where caller_id is not null
    group by caller_id, workload, conversation_ref
    having min(request_id) = max(request_id)
),

-- An estimate is often logged before its workload or conversation is known.
estimates_names as (
    select
        caller_id,
        min(workload) as workload,
        min(conversation_ref) as conversation_ref,
        min(request_id) as provider_id
    from fact_notes
    where caller_id is not null
    group by caller_id
    having min(request_id) = max(request_id)
),

renamed as (
    -- The response's id may be only on a span that wraps the one counted.
    select
        copies.fact_id,
        wrappers.request_id as provider_id
    from superseded_facts
    inner join fact_notes as wrappers on superseded_facts.fact_id = wrappers.fact_id
    inner join fact_notes as inner_spans
        on superseded_facts.counted_fact_id = inner_spans.fact_id
        and wrappers.input_tokens = inner_spans.input_tokens
        and wrappers.output_tokens = inner_spans.output_tokens
    inner join fact_notes as copies on inner_spans.span_key = copies.span_key
    where wrappers.log_format = 'otel' and wrappers.is_provider_id and not inner_spans.is_provider_id
    union all
    select
        facts.fact_id,
        names.provider_id
    from facts
    inner join names on facts.request_id = names.request_id
    where not facts.is_provider_id or names.request_id <> names.provider_id
    union all
    select
        facts.fact_id,
        callers_names.provider_id
    from facts
    inner join callers_names
        on facts.request_id = callers_names.caller_id
        and facts.workload is not distinct from callers_names.workload
        and facts.conversation_ref is not distinct from callers_names.conversation_ref
    where not facts.is_provider_id
    union all
    select
        facts.fact_id,
        estimates_names.provider_id
    from facts
    inner join estimates_names
        on facts.request_id = estimates_names.caller_id
        and coalesce(facts.workload = estimates_names.workload, true)
        and coalesce(facts.conversation_ref = estimates_names.conversation_ref, true)
    where not facts.is_provider_id and facts.input_tokens is null and facts.output_tokens is null
)

select
    fact_id,
    min(provider_id) as provider_id
from renamed
group by fact_id
