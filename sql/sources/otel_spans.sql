-- Every span of an OTLP/JSON export, with the few attributes that matter. Tempo has older names, or a wrapper.
-- noqa: disable=LT02, PRS

with resources as (
    select
        file_id,
        line,
        is_provisional,
        is_unfinished,
        coalesce(problem, case
            when coalesce(
                entry.event_time, entry.usage, entry.usagemetadata, entry.usagedetails, entry.usage_details,
                entry.prompt_tokens, entry.modelid
            ) is not null then 'is from another kind of log than these spans; move it to a file of its own'
        end) as problem,
        unnest(either(entry.resourcespans, either(entry.batches, either(entry.trace.resourcespans, [{
            'resource': entry.resource,
            'scopeSpans': entry.scopespans,
            'instrumentationLibrarySpans': entry.instrumentationlibraryspans
        }])))) as batch
    from entries
),

labelled as (
    select
        * exclude (batch),
        attribute_table(batch.resource.attributes) as resource,
        either(batch.scopespans, either(batch.instrumentationlibraryspans, [null])) as scopes,
        case when coalesce(getvariable('workload_from'), 'service') = 'service' then 'service.name'
            else regexp_replace(getvariable('workload_from'), '^metadata\.', '')
        end as label_name
    from resources
),

scopes as (
    select
        * exclude (resource, scopes),
        attribute(resource, label_name) as resource_label,
        unnest(scopes) as scope
    from labelled
),

spans as (
    select
        * exclude (scope),
        unnest(either(scope.spans, [null])) as span
    from scopes
),

tabled as (
    select
        *,
        attribute_table(span.attributes) as held
    from spans
    where span is not null or problem is not null
)

select
    file_id,
    line,
    is_provisional,
    is_unfinished,
    problem,
    problem is null as is_link,
    span.traceid as trace_id,
    span.spanid as span_id,
    span_key(span.traceid, span.spanid) as span_key,
    span_key(span.traceid, span.parentspanid) as parent_key,
    span.starttimeunixnano as event_time,
    (try_cast(span.endtimeunixnano as bigint) - try_cast(span.starttimeunixnano as bigint)) // 1000000 as milliseconds,
    span.status.code in ('2', 'STATUS_CODE_ERROR') as has_failed,
    impersonal(coalesce(attribute(held, label_name), resource_label)) as workload,
    session_reference(coalesce(attribute(held, 'gen_ai.conversation.id'), attribute(held, 'session.id')))
        as conversation_ref,
    attribute(held, 'gen_ai.response.id') as response_id,
    coalesce(attribute(held, 'gen_ai.response.model'), attribute(held, 'gen_ai.request.model')) as model,
    coalesce(attribute(held, 'gen_ai.provider.name'), attribute(held, 'gen_ai.system')) as provider,
    coalesce(attribute(held, 'openai.response.service_tier'), attribute(held, 'gen_ai.openai.response.service_tier'))
        as service_tier,
    coalesce(usage_attribute(held, 'input_tokens'), usage_attribute(held, 'prompt_tokens')) as prompt,
    coalesce(usage_attribute(held, 'output_tokens'), usage_attribute(held, 'completion_tokens')) as reply,
    coalesce(
        usage_attribute(held, 'cache_read.input_tokens'), usage_attribute(held, 'cache_read_input_tokens'),
        usage_attribute(held, 'cache_read_tokens'), usage_attribute(held, 'cached_tokens')
    ) as cached,
    coalesce(
        usage_attribute(held, 'cache_write.input_tokens'), usage_attribute(held, 'cache_creation.input_tokens'),
        usage_attribute(held, 'cache_creation_input_tokens'), usage_attribute(held, 'cache_write_tokens')
    ) as written,
    coalesce(usage_attribute(held, 'reasoning.output_tokens'), usage_attribute(held, 'reasoning_tokens')) as reasoning,
    usage_attribute(held, 'audio.input_tokens') as audio_in,
    usage_attribute(held, 'audio.output_tokens') as audio_out
from tabled
