-- Cost events in JSON. Values stay text here, because a typed read would turn 1.7 into 2 and true into 1.
-- noqa: disable=LT02

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as text
    from json_records
),

keyed as (
    select
        *,
        try(list_filter(json_keys(text), lambda name: name not in getvariable('event_fields'))) as strict_others
    from decoded
),

mended as (
    select
        * exclude (text, strict_others),
        case when strict_others is null then mended_json(text) else text end as text,
        coalesce(strict_others, try(
            list_filter(json_keys(mended_json(text)), lambda name: name not in getvariable('event_fields'))
        )) as other_keys
    from keyed
    where strict_others is not null or problem is not null or not is_blank_line(text)
),

-- "Event Time" and "eventTime" are event_time.
respelled as (
    select
        * exclude (text),
        list_filter(other_keys, lambda name: squashed(name) not in getvariable('squashed_fields')) as dropped_names,
        case
            when other_keys is null then null
            when len(dropped_names) = len(other_keys) then text
            else try(cast(to_json(map_from_entries(list_transform(
                list_filter(
                    map_entries(from_json(text, '"map(varchar, json)"')),
                    lambda entry: squashed(entry.key) in getvariable('squashed_fields')
                ),
                lambda entry: row(
                    getvariable('event_fields')[list_position(getvariable('squashed_fields'), squashed(entry.key))],
                    entry.value
                )
            ))) as varchar))
        end as text
    from mended
)

select
    file_id,
    line,
    is_provisional,
    day_first,
    dropped_names,
    is_provisional and other_keys is null and problem is null as is_unfinished,
    coalesce(problem, case
        when other_keys is null then 'is not valid JSON; write one complete object per record'
        when text is null then 'has one field under two spellings; keep one'
        when len(dropped_names) = 0 then null  -- A listed field that is nested fails its own check.
        when not regexp_matches(text, '(?:[\[{][^\[\]{}]*){200}') then null
        when regexp_matches(regexp_replace(text, '"(?:[^"\\]|\\.)*"', '', 'g'), '(?:[\[{][^\[\]{}]*){200}')
            then 'is nested 200 levels deep, past the limit'
    end) as problem,
    unnest(from_json(text, getvariable('structure')))  -- noqa: AL03
from respelled
