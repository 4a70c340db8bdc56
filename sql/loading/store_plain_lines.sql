-- Files the lines of one file that have nothing to report: no fault, and no field beyond those expected.
-- noqa: disable=AL03

insert into facts by name
with plain as (
    select
        * exclude (dropped_names, is_unfinished, reject_field, reject_reason),
        'events' as log_format,
        getvariable('file_version') as file_version,
        getvariable('last_fact_id') + line as fact_id
    from checked_lines
    -- One expression, so that DuckDB does not move part of it ahead of the parsing and parse twice.
    where if(len(dropped_names) = 0, reject_reason is null, false)
)

select columns(lambda name: name not in getvariable('unlogged_fields'))
from plain
