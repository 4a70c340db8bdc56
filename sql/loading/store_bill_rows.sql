-- Files the good lines of one slice of bills.

-- A rewritten file replaces what it said of the same days and keeps the rest, as a rolling export needs.
-- A sheet is corrected by hand, days and names included, so there the whole month is replaced.
delete from bill_rows
using (
    select distinct
        files.file_id,
        files.file_version,
        checked_records.report,
        if(files.log_format = 'invoice', 'month', 'day') as span,
        date_trunc(span, checked_records.starts_at) as starts_at
    from checked_records
    inner join files on checked_records.file_id = files.file_id
    where files.file_version > 1
) as rewritten
where
    bill_rows.file_id = rewritten.file_id
    and bill_rows.file_version < rewritten.file_version
    and bill_rows.report = rewritten.report
    and date_trunc(rewritten.span, bill_rows.starts_at) = rewritten.starts_at;

-- noqa: disable=AM04
insert into bill_rows by name
select
    checked_records.* exclude (dropped_names, is_unfinished, reject_field, reject_reason),  -- noqa: RF02
    files.file_version
from checked_records
inner join files on checked_records.file_id = files.file_id
where checked_records.reject_reason is null and files.unloaded_by is null;
