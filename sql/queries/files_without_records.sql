-- Those of `fresh_files` that gave neither a record nor a reject.

select files.file
from files
anti join facts on files.file_id = facts.file_id
anti join rejected_records on files.file_id = rejected_records.file_id
where files.file_id in (select unnest(getvariable('fresh_files')))
order by files.file
