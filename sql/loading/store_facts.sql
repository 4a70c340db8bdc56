-- Files the good records of one slice.

-- noqa: disable=AM04
insert into facts by name
select
    checked_records.* exclude (dropped_names, is_unfinished, reject_field, reject_reason),  -- noqa: RF02
    (select coalesce(max(facts.fact_id), 0) + 1 from facts) + checked_records.rowid as fact_id,
    files.file_version,
    files.log_format
from checked_records
inner join files on checked_records.file_id = files.file_id
where checked_records.reject_reason is null;
