-- Bedrock's model-invocation logs. A logged body adds the cache lifetimes, the tier and Anthropic's passes.
-- noqa: disable=LT02, PRS

with bodies as (
    select
        *,
        try(from_json(case
            -- A stream's events: the first usage block of Anthropic's has the lifetimes, as has Converse's only one.
            when prefix(entry.output.outputbodyjson, '[') then coalesce(
                json_extract(entry.output.outputbodyjson, '$[*].message')[1],
                json_extract(entry.output.outputbodyjson, '$[*].metadata')[1]
            )
            else entry.output.outputbodyjson
        end, getvariable('structure_body'))) as body
    from entries
    where
        problem is not null
        or entry.schematype is distinct from 'ModelInvocationLog'
        or coalesce(entry.input.inputtokencount, entry.output.outputtokencount) is not null
        or entry.errorcode is null
),

with_lifetimes as (
    select
        *,
        coalesce(
            bedrock_long_writes(body.usage.cachedetails), whole(body.usage.cache_creation.ephemeral_1h_input_tokens)
        ) as long_writes
    from bodies
),

counted as (
    select
        *,
        bedrock_counts(
            coalesce(entry.input.inputtokencount, body.usage.inputtokens, body.usage.input_tokens),
            coalesce(
                entry.input.cachereadinputtokencount, body.usage.cachereadinputtokens,
                body.usage.cache_read_input_tokens
            ),
            coalesce(
                entry.input.cachewriteinputtokencount, body.usage.cachewriteinputtokens,
                body.usage.cache_creation_input_tokens
            ),
            long_writes,
            coalesce(entry.output.outputtokencount, body.usage.outputtokens, body.usage.output_tokens)
        ) as counts,
        unnest(case when len(body.usage.iterations) > 1 then anthropic_passes(body.usage) else [null] end) as pass
    from with_lifetimes
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    coalesce(problem, pass.usage_problem) as problem,
    pass.usage_problem_field as problem_field,
    in_utc(entry.timestamp) as event_time,
    entry.requestid as request_id,
    true as is_provider_id,
    pass.pass_number,
    pass.pass_count,
    case when pass.pass_type = 'compaction' then 'compaction' end as call_kind,
    coalesce(nullif(pass.pass_model, body.model), bare_model(entry.modelid)) as model,
    'aws' as provider,
    body.servicetier.type as service_tier,
    impersonal(case getvariable('workload_from')
        when 'project' then entry.accountid
        else metadata_label(entry.requestmetadata)
    end) as workload,
    case when entry.errorcode is not null then 'failed' end as result,
    coalesce(pass.input_tokens_actual, counts.input_tokens_actual) as input_tokens_actual,
    if(pass is null, counts.cached_tokens_actual, pass.cached_tokens_actual) as cached_tokens_actual,
    if(pass is null, counts.cache_write_tokens_actual, pass.cache_write_tokens_actual) as cache_write_tokens_actual,
    if(pass is null, counts.cache_write_long_tokens_actual, pass.cache_write_long_tokens_actual)
        as cache_write_long_tokens_actual,
    coalesce(pass.output_tokens_actual, counts.output_tokens_actual) as output_tokens_actual,
    to_notes(gaps := lifetime_gap(counts, long_writes), other_id := to_reference(body.id)) as notes
from counted
