-- Langfuse's generations. Their usage keys are free-form, and disjoint unless the total shows otherwise.
-- noqa: disable=AL03, LT02, PRS

with keyed as (
    select
        *,
        -- Two parses are several times quicker than one into a map.
        case when prefix(ltrim(usage_text), '{') then try(json_keys(usage_text)) end as names,
        try(json_extract_string(usage_text, '$.*')) as values_text
    from gathered
    where not is_trace
),

paired as (
    select
        *,
        -- The usual names are tried first, which is quicker than searching them.
        list_transform(names, lambda name: case
            when name = 'input' then 'input'
            when name = 'output' then 'output'
            when name = 'total' then 'total'
            when name = 'input_cached_tokens' then 'read'
            else coalesce(case when contains(name, 'cache') then cache_class(name) end, plain_class(name))
        end) as classes,
        list_transform(values_text, lambda text: whole(text)) as tokens
    from keyed
),

zipped as (
    select
        *,
        list_zip(classes, tokens) as pairs
    from paired
    where problem is not null or len(names) > 0 or (names is null and usage_text is not null)
),

-- Two keys of one class are two spellings of one count.
classed as (
    select
        *,
        class_tokens(pairs, 'input') as plain_input,
        class_tokens(pairs, 'output') as plain_output,
        class_tokens(pairs, 'total') as total,
        class_tokens(pairs, 'read') as cached
    from zipped
),

-- Most generations have no other key, and are not searched for one.
searched as (
    select
        *,
        case when len(pairs) > list_count([plain_input, plain_output, total, cached]) then {
            'written_long': class_tokens(pairs, 'long'),
            'written_short': class_tokens(pairs, 'short'),
            'written_whole': class_tokens(pairs, 'write'),
            'reasoning': class_tokens(pairs, 'reasoning'),
            'audio_in': class_tokens(pairs, 'audio_in'),
            'audio_out': class_tokens(pairs, 'audio_out'),
            'predicted': list_sum(list_transform(pairs, lambda pair: if(pair[1] = 'predicted', pair[2], 0))),
            'unknown_names': list_transform(
                list_filter(list_zip(classes, tokens, names), lambda key: key[1] is null and key[2] <> 0),
                lambda key: 'usage_' || replace(key[3], '.', '_')
            )
        } end as rarer
    from classed
),

sized as (
    select
        *,
        coalesce(written_short, written_long) as lifetime,
        greatest(
            written_whole, if(lifetime is null, null, coalesce(written_short, 0) + coalesce(written_long, 0))
        ) as written,
        coalesce(cached, 0) + coalesce(written, 0) + coalesce(audio_in, 0) as input_parts,
        coalesce(reasoning, 0) + coalesce(audio_out, 0) + coalesce(cast(predicted as bigint), 0) as output_parts,
        total - coalesce(plain_input, 0) - coalesce(plain_output, 0) as beyond_plain
    from (select * exclude (rarer), unnest(rarer) from searched) as found  -- noqa: LT09, ST05
),

judged as (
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
        ) as output_is_total
    from sized
),

counted as (
    select
        *,
        event_counts(
            coalesce(plain_input, if(input_parts <> 0, 0, null)) + if(input_is_total, 0, input_parts),
            cached, written, written_long,
            coalesce(plain_output, if(output_parts <> 0, 0, null)) + if(output_is_total, 0, output_parts),
            reasoning, audio_in, 0, audio_out
        ) as counts
    from judged
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    day_first,
    coalesce(problem, case when names is null then 'has usage details that are not a JSON object; export it again' end)
        as problem,
    unknown_names as dropped_names,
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
            case when len(unknown_names) > 0 then 'unknown_usage' end
        ),
        claim := claim,
        trace := to_reference(trace_id),
        span := span_key,
        revision := coalesce(revision, 0)
    ) as notes
from counted
