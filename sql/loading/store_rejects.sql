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

insert into unlisted_names
select distinct
    file_id,
    unnest(dropped_names) as name
from checked_records;
