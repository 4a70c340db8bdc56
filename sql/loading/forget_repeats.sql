-- After the files in `reread_files` were read from their start: drop what must not be held, or not twice.

create or replace temp table reread_facts as
select
    fact_id,
    file_id,
    file_version,
    record_key,
    row_number() over (partition by file_id, file_version, record_key order by line) as copy_number,
    count(*) over (partition by file_id, file_version, record_key) as copies
from sourced_facts
where file_id in (select unnest(getvariable('reread_files')));

-- What was unloaded stays out.
delete from facts
where
    facts.fact_id in (
        select reread_facts.fact_id
        from reread_facts
        inner join unloaded_records using (file_id, record_key)
        where reread_facts.copy_number <= unloaded_records.copies
    );

-- A file exported afresh each night would otherwise pile up one copy of its past per night.
delete from facts
where
    facts.fact_id in (
        select earlier.fact_id
        from reread_facts as earlier
        inner join reread_facts as later using (file_id, record_key)
        where later.copy_number = 1 and earlier.file_version < later.file_version and earlier.copies <= later.copies
    );

drop table reread_facts;
