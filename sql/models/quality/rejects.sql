-- One row per rejected record: where it is and what is wrong, never its value. Public.
-- store: view

select
    files.file,
    rejected_records.line,
    rejected_records.field,
    rejected_records.reason
from rejected_records
inner join files on rejected_records.file_id = files.file_id
where not rejected_records.is_unfinished
