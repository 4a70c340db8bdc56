-- Files what a slice of checked records leaves out. A reject keeps its place and reason, never a value.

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
