-- Files one slice of checked records. A reject keeps its place and reason, never a value.

-- noqa: disable=AM04
insert into facts by name
select
    checked_records.* exclude (dropped_names, is_unfinished, reject_field, reject_reason),  -- noqa: RF02
    files.file_version,
    files.log_format
from checked_records
inner join files on checked_records.file_id = files.file_id
where checked_records.reject_reason is null;

insert into rejected_records
select
    file_id,
    line,
    reject_field,
    reject_reason,
    is_provisional,
    is_unfinished
from checked_records
where reject_reason is not null;

insert into dropped_fields
with names as (
    select distinct
        file_id,
        unnest(dropped_names) as name
    from checked_records
    where len(dropped_names) > 0
)

select
    file_id,
    plain_name(name) as field
from names
except
select
    file_id,
    field
from dropped_fields;
