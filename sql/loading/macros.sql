-- Text to values, for every format. Each function tries the usual spelling first, because that test is cheap.
-- A field that a reader does not give comes as a null boolean, and its overload spares DuckDB planning the rest.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro filled(text) as
case
    when lower(trim(text, ' ' || chr(9) || chr(160))) not in (
        '', 'null', 'none', 'n/a', '#n/a', 'nan', '<na>', '\n', 'undefined'
    )
        then trim(text, ' ' || chr(9) || chr(160))
end;

-- A whole number, null for a blank, -1 for anything else, and -2 for 1.000, which is one or a thousand.
create or replace temp macro to_count
(number bigint) as case when number not between 0 and 4294967295 then -1 else number end,
(text varchar) as case
    when text is null then null
    when cast(try_cast(text as uinteger) as varchar) = text then cast(text as uinteger)
    else list_transform([filled(text)], lambda cell: case
        when cell is null or lower(cell) = 'na' then null
        when regexp_full_match(cell, '[1-9]\d{0,2}(\.\d{3})+') then -2
        when regexp_full_match(cell, '[1-9]\d{0,2}([, ''’\x{A0}\x{202F}]\d{3}){1,2}([.,]00?)?')
            then cast(regexp_replace(cell, '[.,]00?$|\D', '', 'g') as bigint)
        when regexp_full_match(cell, '\+?\d{1,9}([.,]0*)?') then cast(regexp_extract(cell, '\d+') as bigint)
        else -1
    end)[1]
end;

-- Latency is no part of any cost, so it may have a fraction.
create or replace temp macro to_milliseconds
(absent boolean) as null::double,
(text varchar) as nullif(coalesce(
    try_cast(text as double),
    try_cast(regexp_replace(regexp_replace(text, ',(\d\d?)$', '.\1'), '[,\s\p{Zs}]|ms$', '', 'g') as double),
    to_count(text)
), cast('nan' as double));

create or replace temp macro count_problem(tokens) as
case tokens
    when -1 then 'is not a whole number from 0 to 4,294,967,295'
    when -2 then 'has a dot before three digits, which may be a decimal point; write it with no separator'
end;

create or replace temp macro keyed_hash(text) as
'h_' || left(sha256(getvariable('hash_key') || sha256(getvariable('hash_key') || text)), 24);

create or replace temp macro is_no_value(text) as
strlen(text) in (3, 4, 7, 9) and lower(text) in ('nan', 'null', 'none', 'unknown', 'undefined');

-- An opaque reference stays; anything that might say something about a person becomes a keyed hash.
create or replace temp macro to_reference
(absent boolean) as null::varchar,
(text varchar) as case
    when text is null then null
    when not is_no_value(text) and strlen(text) <= 128 and regexp_full_match(text, '\w[\w:=+-]*') then text
    else list_transform([filled(text)], lambda cell: case
        -- A placeholder, or a long number that a spreadsheet rounded, would join unrelated calls.
        when regexp_full_match(cell, '(?i)-+|\?|unknown|\d[.,]\d+e\+\d+') then null
        when regexp_full_match(cell, '\w[\w:=+-]{0,127}') then cell
        when regexp_full_match(cell, '\d+\.0') then cell[:-3]  -- A spreadsheet's spelling of a numeric id.
        else keyed_hash(cell)
    end)[1]
end;

-- A name stays as written, unless it is an address, a path, a sentence or a nested value.
create or replace temp macro to_label
(absent boolean) as null::varchar,
(text varchar) as case
    when text is null then null
    when not is_no_value(text) and strlen(text) <= 200 and regexp_full_match(text, '\w[\w.:-]*|\w\w[\w./-]*')
        then text
    else list_transform([filled(text)], lambda cell: case
        when cell = '-' then null
        when
            length(cell) > 200
            or regexp_matches(cell, '^([/{\[\\]|~/|[A-Za-z]:[\\/])|[\x00-\x1f\x7f]|@[\w-]+\.[A-Za-z]|://|(\s+\S+){6}')
            then keyed_hash(cell)
        else cell
    end)[1]
end;

-- One of a fixed list of words. Free text may hold content, so anything else is `other`.
create or replace temp macro to_choice
(absent boolean, choices) as null::varchar,
(text varchar, choices) as case
    when text is null then null
    when list_contains(choices, text) then text
    else list_transform([regexp_replace(lower(filled(text)), '[ -]', '_', 'g')], lambda word: case
        when list_contains(choices, word) then word
        when word = '_' then null
        when word in ('ok', 'success', 'no_error') and list_contains(choices, 'counter_unavailable') then 'none'
        when word is not null then 'other'
        when lower(trim(text)) = 'none' and list_contains(choices, 'none') then 'none'
    end)[1]
end;

-- day_first says how to read 03/04/2026; when it is null, such a date is not read at all.
create or replace temp macro to_date(text, day_first) as
list_transform([regexp_extract(
    text, '^(\d\d?)([/.-])(\d\d?)[/.-](\d\d|\d{4})$', ['a', 'mark', 'b', 'year']
)], lambda parts:
case
    when parts.year = '' and regexp_matches(text, '^\d{4}[/.-]\d\d?[/.-]\d\d?$|^\d{8}$')
        then cast(try_strptime(text, ['%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%Y%m%d']) as date)
    when parts.year = ''
        then cast(try_strptime(
            regexp_replace(text, '[\s,./-]+', ' ', 'g'),
            ['%d %b %y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y', '%Y %b %d']
        ) as date)
    else try_cast('20' || right(parts.year, 2) || '-' || case
        when length(parts.year) = 4 and parts.year not like '20%' then null
        when
            coalesce(day_first, parts.mark = '.' or cast(parts.a as integer) > 12)
            or ltrim(parts.a, '0') = ltrim(parts.b, '0')
            then parts.b || '-' || parts.a
        when not day_first or cast(parts.b as integer) > 12 then parts.a || '-' || parts.b
    end as date)
end)[1];

-- Unix time, in seconds down to nanoseconds.
create or replace temp macro to_unix_time(text) as
case
    when not prefix(text, '1') then null
    when strlen(text) = 10 and cast(try_cast(text as uinteger) as varchar) = text
        then make_timestamp(cast(text as bigint) * 1000000)
    when strlen(text) = 19 and cast(try_cast(text as bigint) as varchar) = text
        then make_timestamp(cast(text as bigint) // 1000)
    when regexp_full_match(text, '1\d{9}(\d{3}){0,3}(\.\d+)?')
        then make_timestamp(cast(rpad(replace(text, '.', ''), 16, '0') as bigint))
end;

-- A time in ISO 8601, with its offset if it had one, or null. Abbreviations such as IST name several zones.
create or replace temp macro to_iso_time(text, day_first) as
case
    when text like '20__-__-__T__:__:__Z' then text
    when regexp_full_match(text, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-](0\d|1[0-4])(:?[0-5]\d)?)?') then text
    when to_unix_time(text) is not null then cast(to_unix_time(text) as varchar) || 'Z'
    else list_transform([regexp_extract(
        trim(text),
        '(?i)^(?:[a-z]{3,9},\s+)?(.+?)(?:(?:t|,?\s+)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?[\s\x{202F}]*([ap]m)?'
        || '\s*(z|utc|gmt)?([+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?)?$',
        ['day', 'hour', 'minute', 'second', 'half', 'utc', 'shift']
    )], lambda clock: cast(to_date(clock.day, day_first) as varchar) || ' ' || case
        when clock.hour = '' then '00:00:00'
        else
            case
                when clock.half = '' then cast(clock.hour as integer)
                else cast(clock.hour as integer) % 12 + if(lower(clock.half) = 'pm', 12, 0)
            end
            || ':' || clock.minute || ':' || coalesce(nullif(replace(clock.second, ',', '.'), ''), '00')
            || coalesce(nullif(clock.shift, ''), if(clock.utc = '', '', 'Z'))
    end)[1]
end;

create or replace temp macro has_zone(iso_time) as
case when suffix(iso_time, 'Z') then true else regexp_matches(iso_time, ':\d\d(\.\d+)?[+-]') end;

create or replace temp macro to_instant(iso_time, zone) as
case
    when has_zone(iso_time) then try_cast(iso_time as timestamptz)
    else try_cast(iso_time as timestamp) at time zone zone
end;

create or replace temp macro time_problem(text) as
case
    when regexp_matches(text, '^\s*(0?[1-9]|1[0-2])[/-](0?[1-9]|1[0-2])[/-]\d\d')
        then 'could be day-first or month-first; write it as YYYY-MM-DD, or set date_order in turnledger.toml'
    else 'is not a date and time; write it as 2026-08-12T09:30:00Z'
end;

-- Strict JSON refuses a lone surrogate escape, which real logs contain, a byte-order mark, and the NULs of a crash.
create or replace temp macro mended_json(text) as
regexp_replace(
    ltrim(text, chr(65279) || chr(0)),
    '(?i)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}', '\1', 'g'
);

-- A record's `entry`, given what a first parse made of it. A `coalesce` would copy every entry.
create or replace temp macro mended_entry(strict_entry, text) as
case
    when strict_entry is not null then strict_entry  -- noqa: ST02
    else try(from_json(mended_json(text), getvariable('structure')))
end;

create or replace temp macro is_blank_line(text) as
case when prefix(text, '{') then false else regexp_full_match(text, '[\s\x{FEFF}\x1a]*') end;

-- An array parses as a record with no fields, which would pass for a line that holds no spend.
create or replace temp macro is_array_line(text) as
case when prefix(text, '{') then false else regexp_matches(text, '^[\s\x{FEFF}\x00]*\[\s*\{') end;

-- Field names are compared without case, spaces or punctuation.
create or replace temp macro squashed(name) as replace(replace(replace(lower(name), '_', ''), ' ', ''), '-', '');

-- A field's name can itself be data, as in {"alice@example.com": 3}, so only plain names are reported.
create or replace temp macro plain_name(name) as
case
    when length(name) <= 40 and regexp_full_match(name, '[A-Za-z_][A-Za-z_]*( [A-Za-z]+){0,2}\d?') then name
    else '(a name that may be data)'
end;

-- The value of md5_number_lower, which takes five times as long because it goes through a string of bits.
create or replace temp macro fingerprint(text) as cast(md5_number(text) >> 64 as ubigint);

-- Two ways to know a pruned record again without keeping any of it: by the provider's id, and by its place.
-- An estimate and its actual have different prints, so that pruning the first does not keep the second out.
create or replace temp macro keyed_print(record, text) as
fingerprint(getvariable('hash_key') || (coalesce(record.input_tokens, record.output_tokens) is null) || text);

create or replace temp macro id_print(record) as
case
    when record.is_provider_id
        then keyed_print(record, record.request_id || chr(31) || record.retry_count || chr(31) || record.pass_number)
    -- Any other id holds only within its workload and conversation, and may be used again on another turn.
    when record.request_id is not null
        then keyed_print(record, concat(
            record.request_id, chr(31), record.retry_count, chr(31), record.pass_number, chr(31), record.workload,
            chr(31), record.conversation_ref, chr(31), record.turn_number, chr(31), record.call_kind
        ))
end;

create or replace temp macro place_print(record) as
keyed_print(record, concat_ws(
    chr(31), record.logged_at, record.call_kind, record.retry_count, record.pass_number,
    -- With an id there is no need of the workload, which changes with the label that a source takes.
    if(record.request_id is null, coalesce(record.workload, ''), cast(record.output_tokens as varchar)),
    case
        when record.conversation_ref is not null and record.turn_number is not null
            then concat_ws(chr(31), record.conversation_ref, coalesce(record.stream, 'main'), record.turn_number)
        else coalesce(record.request_id, concat_ws(
            chr(31), record.conversation_ref, record.model, record.input_tokens, record.output_tokens,
            record.input_tokens_estimated
        ))
    end
));

create or replace temp macro trace_print(trace) as
fingerprint(concat(getvariable('hash_key'), 'trace', trace));

-- Ways to know a pruned row again when its source maps other columns or labels, the surest first: by its line, by its
-- time and counts anywhere in its folder, and by its time and one count in a later version of its file.
create or replace temp macro loose_prints(record, source) as list_transform([
    concat_ws(chr(31), 'line', record.file_id, record.file_version, record.line),
    concat(
        'counts', source.folder_keys[1], record.logged_at, record.model, chr(31), record.input_tokens, chr(31),
        record.output_tokens, chr(31), record.input_tokens_estimated
    ),
    'input' || record.file_id || chr(31) || record.logged_at || chr(31) || record.input_tokens,
    'output' || record.file_id || chr(31) || record.logged_at || chr(31) || record.output_tokens
], lambda text: fingerprint(getvariable('hash_key') || text || chr(31) || record.pass_number));

create or replace temp macro folder_print(source) as fingerprint(concat('folder', source.folder_keys[1]));
