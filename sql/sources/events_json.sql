-- Cost events in JSON. Values stay text here, because a typed read would turn 1.7 into 2 and true into 1.
-- noqa: disable=LT02

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as logged_text
    from json_records
),

keyed as (
    select
        *,
        try(json_keys(logged_text)) as logged_keys
    from decoded
),

mended as (
    select
        *,
        -- Most records have one of a few lists of keys, of which all is known beforehand.
        list_position(getvariable('usual_keys'), logged_keys) as layout_number,
        case
            when logged_keys is not null and prefix(logged_text, '{') then logged_text
            when json_valid(mended_json(logged_text)) then mended_json(logged_text)
        end as text
    from keyed
),

laid_out as (
    select
        *,
        if(layout_number is null, key_layout(json_keys(text)), getvariable('usual_layouts')[layout_number]) as layout
    from mended
),

-- "Event Time" and "eventTime" are event_time.
respelled as (
    select
        *,
        layout.dropped_names,
        case
            when layout.is_respelled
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
        end as corrected_text,
        case when layout.may_be_response then holds_response(text) end as is_handed_over
    from laid_out
),

parsed as (
    select
        *,
        case
            when layout_number is not null and corrected_text is null then cast_to_type(
                from_json(text, getvariable('usual_structure')), from_json('{}', getvariable('structure'))
            )
            else from_json(coalesce(corrected_text, text), getvariable('structure'))
        end as fields
    from respelled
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
        when layout.has_repeat then 'has one field twice, and readers differ on which counts; keep one'
        when corrected_text = 'null' then 'has one field under two spellings; keep one'
        when len(dropped_names) = 0 then null  -- A listed field that is nested fails its own check.
        when strlen(text) - strlen(replace(replace(text, '{', ''), '[', '')) < 200 then null
        when regexp_matches(regexp_replace(text, '"(?:[^"\\]|\\.)*"', '', 'g'), '(?:[\[{][^\[\]{}]*){200}')
            then 'is nested 200 levels deep, past the limit'
    end) as problem,
    unnest(fields)  -- noqa: AL03
from parsed
where problem is not null or not is_blank_line(logged_text)
