-- Cost events in JSON. Values stay text here, because a typed read would turn 1.7 into 2 and true into 1.
-- noqa: disable=LT02

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as logged_text
    from json_records
),

parsed as (
    select
        *,
        try(from_json(logged_text, getvariable('structure'))) as logged_fields
    from decoded
),

mended as (
    select
        *,
        case
            when logged_fields is not null then logged_text
            when json_valid(mended_json(logged_text)) then mended_json(logged_text)
        end as text
    from parsed
),

keyed as (
    select
        *,
        list_filter(json_keys(text), lambda name: name not in getvariable('event_fields')) as other_keys
    from mended
),

-- "Event Time" and "eventTime" are event_time.
respelled as (
    select
        *,
        list_filter(other_keys, lambda name: squashed(name) not in getvariable('squashed_fields')) as dropped_names,
        case
            when len(dropped_names) < len(other_keys)
                then coalesce(try(cast(to_json(map_from_entries(list_transform(
                    list_filter(
                        map_entries(from_json(text, '"map(varchar, json)"')),
                        lambda entry: squashed(entry.key) in getvariable('squashed_fields')
                    ),
                    lambda entry: row(
                        getvariable('event_fields')[list_position(getvariable('squashed_fields'), squashed(entry.key))],
                        entry.value
                    )
                ))) as varchar)), 'null')
            when logged_fields is null then text
        end as corrected_text,
        case
            when list_has_any(other_keys, [
                'response', 'usage', 'usageMetadata', 'usage_metadata', 'message', 'metadata', 'custom_id', 'object',
                'type', 'candidates'
            ]) then holds_response(text)
        end as is_handed_over
    from keyed
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    case when is_handed_over is not true then dropped_names end as dropped_names,
    is_provisional and text is null and problem is null as is_unfinished,
    coalesce(problem, case
        when text is null then 'is not valid JSON; write one complete object per record'
        when is_handed_over then getvariable('for_companion')
        when corrected_text = 'null' then 'has one field under two spellings; keep one'
        when len(dropped_names) = 0 then null  -- A listed field that is nested fails its own check.
        when not regexp_matches(text, '(?:[\[{][^\[\]{}]*){200}') then null
        when regexp_matches(regexp_replace(text, '"(?:[^"\\]|\\.)*"', '', 'g'), '(?:[\[{][^\[\]{}]*){200}')
            then 'is nested 200 levels deep, past the limit'
    end) as problem,
    unnest(case  -- noqa: AL03
        when corrected_text is null then logged_fields
        else from_json(corrected_text, getvariable('structure'))
    end)
from respelled
where problem is not null or not is_blank_line(logged_text)
