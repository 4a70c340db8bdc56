-- Langfuse's generations. Their usage keys are free-form, and disjoint unless the total shows otherwise.
-- noqa: disable=AL03, LT02, PRS

with keyed as (
    select
        *,
        -- Two parses are several times quicker than one into a map.
        case
            when prefix(ltrim(usage_text), '{')
                then try(list_zip(json_keys(usage_text), json_extract_string(usage_text, '$.*')))
        end as usage_entries,
        list_transform(cast(usage_entries as struct(key varchar, value varchar)[]), lambda pair: {
            'name': pair.key,
            'tokens': whole(pair.value),
            'class': case
                when pair.key in ('input', 'input_tokens', 'prompt_tokens') then 'input'
                when pair.key in ('output', 'output_tokens', 'completion_tokens') then 'output'
                when pair.key in ('total', 'total_tokens') then 'total'
                when pair.key like '%cache%1h%' or pair.key like '%cache%12h%' then 'long'
                when pair.key like '%cache%5m%' or pair.key like '%cache%30m%' then 'short'
                when is_cache_key(pair.key, 'creation') or is_cache_key(pair.key, 'write') then 'write'
                when
                    (contains(pair.key, 'cached') or is_cache_key(pair.key, 'read'))
                    and not contains(pair.key, 'uncached') and not contains(pair.key, 'noncached')
                    and not contains(pair.key, 'non_cached')
                    then 'read'
                when contains(pair.key, 'reasoning') or contains(pair.key, 'thought') then 'reasoning'
                when pair.key like 'input%audio%' or pair.key like 'prompt%audio%' then 'audio_in'
                when pair.key like 'output%audio%' or pair.key like 'completion%audio%' then 'audio_out'
                when prefix(pair.key, 'output_accepted_prediction') or prefix(pair.key, 'output_rejected_prediction')
                    then 'predicted'
            end
        }) as pairs
    from gathered
    where not is_trace
),

-- Two keys of one class are two spellings of one count.
sized as (
    select
        *,
        class_tokens(pairs, 'input') as plain_input,
        class_tokens(pairs, 'output') as plain_output,
        class_tokens(pairs, 'read') as cached,
        class_tokens(pairs, 'long') as written_long,
        coalesce(class_tokens(pairs, 'short'), written_long) as lifetime,
        greatest(
            class_tokens(pairs, 'write'),
            if(lifetime is null, null, coalesce(class_tokens(pairs, 'short'), 0) + coalesce(written_long, 0))
        ) as written,
        class_tokens(pairs, 'reasoning') as reasoning,
        class_tokens(pairs, 'audio_in') as audio_in,
        class_tokens(pairs, 'audio_out') as audio_out,
        coalesce(cached, 0) + coalesce(written, 0) + coalesce(audio_in, 0) as input_parts,
        coalesce(reasoning, 0) + coalesce(audio_out, 0) + coalesce(list_sum(
            list_transform(pairs, lambda pair: if(pair.class = 'predicted', pair.tokens, 0))
        ), 0) as output_parts,
        class_tokens(pairs, 'total') - coalesce(plain_input, 0) - coalesce(plain_output, 0) as beyond_plain,
        list_filter(pairs, lambda pair: pair.class is null and pair.tokens <> 0) as unknown_pairs
    from keyed
    where problem is not null or len(pairs) > 0 or (pairs is null and usage_text is not null)
),

counted as (
    select
        *,
        coalesce(
            getvariable('input_includes_cache'),
            input_parts > 0 and input_parts <= plain_input and beyond_plain in (0, output_parts)
            and beyond_plain <> input_parts,
            false
        ) as input_is_total,
        coalesce(
            output_parts <= plain_output and beyond_plain in (0, input_parts) and beyond_plain <> output_parts, false
        ) as output_is_total,
        event_counts(
            coalesce(plain_input, if(input_parts <> 0, 0, null)) + if(input_is_total, 0, input_parts),
            cached, written, written_long,
            coalesce(plain_output, if(output_parts <> 0, 0, null)) + if(output_is_total, 0, output_parts),
            reasoning, audio_in, 0, audio_out
        ) as counts
    from sized
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    day_first,
    coalesce(problem, case when pairs is null then 'has usage details that are not a JSON object; export it again' end)
        as problem,
    list_transform(unknown_pairs, lambda pair: 'usage_' || replace(pair.name, '.', '_')) as dropped_names,
    event_time,
    id as request_id,
    bare_model(model) as model,
    workload,
    conversation_ref,
    case when has_failed then 'failed' end as result,
    unnest(counts),
    to_notes(
        gaps := concat_ws(
            ',',
            lifetime_gap(counts, lifetime),
            case when input_is_total and getvariable('input_includes_cache') is null then 'input_convention' end,
            case when len(unknown_pairs) > 0 then 'unknown_usage' end
        ),
        claim := claim,
        trace := to_reference(trace_id),
        span := span_key,
        revision := coalesce(revision, 0)
    ) as notes
from counted
