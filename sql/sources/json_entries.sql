-- Each JSON record as `entry`: the parts of it that its format may see, as text.
-- noqa: disable=LT02

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as text
    from json_records
),

parsed as (
    select
        *,
        try(from_json(text, getvariable('structure'))) as strict_entry
    from decoded
    where case
            when problem is not null then true
            when strpos(text, getvariable('idle_mark')) between 1 and 50 then not suffix(text, '}' || chr(10))
            else not is_blank_line(text)
        end
),

mended as (
    select
        *,
        mended_entry(strict_entry, text) as entry
    from parsed
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    is_provisional and entry is null and problem is null as is_unfinished,
    coalesce(problem, case
        when entry is null then 'is not valid JSON; write one complete object per record'
        when is_array_line(text) then 'is an array; write one object per line'
    end) as problem,
    entry,
    -- For a mapping's paths that no structure can hold.
    case
        when getvariable('structure_paths') <> '[]' then try(json_extract_string(
            if(strict_entry is null, mended_json(text), text), from_json(getvariable('structure_paths'), '["varchar"]')
        ))
    end as cells
from mended
