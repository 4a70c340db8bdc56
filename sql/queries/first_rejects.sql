-- The first rejects of the slice just read, for a load's summary.

select
    files.file,
    checked_records.line,
    checked_records.reject_field as field,
    checked_records.reject_reason as reason
from checked_records
inner join files on checked_records.file_id = files.file_id
where checked_records.reject_reason is not null and not checked_records.is_unfinished
order by files.file, checked_records.line
limit 5
