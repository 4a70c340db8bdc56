-- JSON records as a mapped table's rows, with a cell per field. `structure_paths` has each field's JSON pointer.
-- noqa: disable=LT02, PRS

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as text
    from json_records
),

picked as (
    select
        *,
        coalesce(
            try(json_extract_string(text, from_json(getvariable('structure_paths'), '["varchar"]'))),
            try(json_extract_string(mended_json(text), from_json(getvariable('structure_paths'), '["varchar"]')))
        ) as cells
    from decoded
    where problem is not null or not is_blank_line(text)
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    day_first,
    is_provisional and cells is null and problem is null as is_unfinished,
    coalesce(problem, case when cells is null then 'is not valid JSON; write one complete object per record' end)
        as problem,
    cells
from picked
