-- What the readers of other people's logs share.
-- noqa: disable=LT01, LT02, PRS, ST02

-- A count that a program wrote. Anything else is so far out of range that every sum it enters is rejected.
create or replace temp macro whole(text) as
case
    when text is null then null
    when try_cast(text as double) = try_cast(text as uinteger) then cast(try_cast(text as uinteger) as bigint)
    when text <> '' then -1000000000000
end;

create or replace temp macro part(text) as coalesce(whole(text), 0);

-- Counts under the cost event's names. `prompt` and `reply` are totals, and `written` includes `written_long`.
create or replace temp macro event_counts(
    prompt, cached, written, written_long, reply, reasoning, audio_in, audio_cached, audio_out
) as {
    'input_tokens_actual': cast(prompt as bigint),
    'cached_tokens_actual': cast(cached as bigint),
    'cache_write_tokens_actual': cast(written - coalesce(written_long, 0) as bigint),
    'cache_write_long_tokens_actual': cast(written_long as bigint),
    'output_tokens_actual': cast(reply as bigint),
    'reasoning_tokens_actual': cast(reasoning as bigint),
    'audio_input_tokens_actual': cast(nullif(audio_in, 0) as bigint),
    'cached_audio_tokens_actual': cast(case when audio_in <> 0 then audio_cached end as bigint),
    'audio_output_tokens_actual': cast(nullif(audio_out, 0) as bigint)
};

-- For lists and structs, which `coalesce` copies. This passes them on where every row takes the same one.
create or replace temp macro either(usual, other) as case when usual is not null then usual else other end;

-- The gap to note when a log counts cache writes without saying for how long.
create or replace temp macro lifetime_gap(counts, lifetime) as
case when counts.cache_write_tokens_actual <> 0 and lifetime is null then 'cache_lifetime' end;

-- The column facts.notes, which the model fact_notes takes apart. References must be made safe first.
create or replace temp macro to_notes(
    gaps := null, claim := null, trace := null, span := null, revision := null, previous_id := null,
    other_id := null, caller_id := null
) as
nullif(concat(
    gaps, '|', case when try_cast(claim as double) >= 0 then try_cast(claim as decimal(28, 18)) end, '|', trace, '|',
    span, '|', revision, '|', previous_id, '|', other_id, '|', caller_id
), '|||||||');

create or replace temp macro span_key(trace, span) as fingerprint(trace || '/' || nullif(span, ''));

-- A session's name is whatever its app chose. Capitals with no digit make a word or a name rather than an id.
create or replace temp macro session_reference(text) as
case when regexp_full_match(text, '\D*[A-Z]\D*|(?i:user[-_:=]|sk-).*') then keyed_hash(text) else nullif(text, '') end;

-- A label that the user chose may still hold a principal, a key or a network address.
create or replace temp macro impersonal(text) as
case
    when regexp_matches(text, '(?i)\barn:|\bsk-|\bA[KS]IA\w{16}|\buser[-_:=]\w*\d|\d+(\.\d+){3}|[0-9a-f]{64}')
        then keyed_hash(text)
    else nullif(text, '')
end;

-- The source's workload_from, where it is metadata.KEY. A key may hold dots, or be a path.
create or replace temp macro metadata_label(metadata) as
case
    when prefix(getvariable('workload_from'), 'metadata.') then try(coalesce(
        json_extract_string(metadata, '/' || getvariable('workload_from')[10:]),
        json_extract_string(metadata, '/' || replace(getvariable('workload_from')[10:], '.', '/'))
    ))
end;

-- The same, where it is `tag` (the first) or tag:PREFIX (the rest of the first that starts so).
create or replace temp macro tag_label(tags) as
case
    when prefix(getvariable('workload_from'), 'tag') then list_filter(
        try(from_json(tags, '["varchar"]')),
        lambda tag: prefix(tag, getvariable('workload_from')[5:]) and not prefix(tag, 'User-Agent:')
    )[1][length(getvariable('workload_from')[5:]) + 1:]
end;

-- An ARN names an account; what follows is the model, or a profile that needs an alias.
create or replace temp macro bare_model(model) as
regexp_replace(model, '^models/|^arn:aws[\w-]*:bedrock:[^:]*:[^:]*:((foundation-model|inference-profile)/)?', '');

-- Logs that are in UTC by definition do not always say so.
create or replace temp macro in_utc(text) as
case
    when suffix(text, 'Z') then text
    else regexp_replace(text, '^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.]+)$', '\1Z')
end;

-- Loggers' names for providers, as the price list has them.
create or replace temp macro provider_name(name) as
case
    when name in ('openai', 'anthropic') then name
    when regexp_matches(name, '(?i)^az(ure)?([._]|$)') then 'azure'
    when regexp_matches(name, '(?i)^aws|bedrock') then 'aws'
    when regexp_matches(name, '(?i)^(gcp\.|gemini|vertex|google)') then 'google'
    else nullif(lower(split_part(name, '.', 1)), '')
end;

-- Providers name a tier with one small word. Any other text may be content, and has no rate.
create or replace temp macro tier_word(text) as
case when regexp_full_match(text, '[a-z0-9_]{1,24}|[A-Z_]{1,24}') then text when text <> '' then 'other' end;
