-- One row per file offered to the ledger, and what became of it. Public.
-- store: view

with stored as (
    select
        file_id,
        count(*) as records
    from (
        select facts.file_id from facts
        union all
        select bill_rows.file_id from bill_rows
    ) as held  -- noqa: ST05
    group by file_id
),

refused as (
    select
        file_id,
        count(*) filter (where not is_unfinished) as rejects,
        max(line) filter (where is_unfinished) as unfinished_line
    from rejected_records
    group by file_id
)

select
    files.file,
    files.log_format,
    files.size_bytes,
    files.checksum,
    coalesce(stored.records, 0) as records,
    coalesce(refused.rejects, 0) as rejects,
    refused.unfinished_line,
    files.unloaded_by is not null as is_unloaded,
    files.problem
from files
left join stored on files.file_id = stored.file_id
left join refused on files.file_id = refused.file_id
