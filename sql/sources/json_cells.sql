-- JSON records as a mapped table's rows. Most cells are in `tree`; `structure_paths` has the JSON pointers of the rest.
-- noqa: disable=LT02, PRS

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as raw
    from json_records
),

parsed as (
    select
        *,
        try(from_json(raw, getvariable('structure_tree'))) as strict_tree
    from decoded
    where problem is not null or not is_blank_line(raw)
),

mended as (
    select
        *,
        if(strict_tree is null, mended_json(raw), raw) as text,
        either(strict_tree, try(from_json(mended_json(raw), getvariable('structure_tree')))) as tree
    from parsed
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    is_provisional and tree is null and problem is null as is_unfinished,
    coalesce(problem, case when tree is null then 'is not valid JSON; write one complete object per record' end)
        as problem,
    tree,
    case
        when getvariable('structure_paths') <> '[]'
            then try(json_extract_string(text, from_json(getvariable('structure_paths'), '["varchar"]')))
    end as cells
from mended
