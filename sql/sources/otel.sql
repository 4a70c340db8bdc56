-- The spans that carry usage. Those that wrap another are set aside later, as it may be in another file.
-- noqa: disable=AL03, LT02, PRS

with numbered as (
    select
        *,
        next_number(line) as record_number  -- A line holds many spans, and a window would hold every line.
    from gathered
    where problem is not null or coalesce(prompt, reply) is not null
),

judged as (
    select
        *,
        part(cached) + part(written) as cache_tokens,
        -- By the convention input includes the cache. An emitter that leaves it out shows when the cache is larger.
        coalesce(getvariable('input_includes_cache'), cache_tokens <= whole(prompt), true) as input_is_total
    from numbered
),

counted as (
    select
        *,
        event_counts(
            whole(prompt) + if(input_is_total, 0, cache_tokens), whole(cached), whole(written), null, whole(reply),
            whole(reasoning), whole(audio_in), null, whole(audio_out)
        ) as counts
    from judged
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    problem,
    event_time,
    coalesce(response_id, trace_id || ':' || span_id) as request_id,
    response_id is not null as is_provider_id,
    -- A span that only sums its children often names no model. One that turns out to be a call is unpriced.
    coalesce(bare_model(model), 'unknown-model') as model,
    provider_name(provider) as provider,
    tier_word(service_tier) as service_tier,
    workload,
    conversation_ref,
    case when has_failed then 'failed' end as result,
    cast(case when milliseconds >= 0 then milliseconds end as varchar) as latency_ms,
    unnest(counts),
    to_notes(
        gaps := concat_ws(
            ',',
            lifetime_gap(counts, null),
            case when not input_is_total and getvariable('input_includes_cache') is null then 'input_convention' end
        ),
        trace := to_reference(trace_id),
        span := span_key
    ) as notes
from counted
