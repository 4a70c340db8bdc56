-- Remembers the fingerprints of the facts in `unloaded_files`, which are about to be taken out.

create or replace temp table leaving_records as
with per_version as (
    select
        file_id,
        record_key,
        count(*) as copies
    from sourced_facts
    where file_id in (select unnest(getvariable('unloaded_files')))
    group by file_id, file_version, record_key
),

with_earlier as (
    select
        file_id,
        record_key,
        max(copies) as copies
    from per_version
    group by file_id, record_key
    union all
    select
        file_id,
        record_key,
        copies
    from unloaded_records
)

select
    file_id,
    record_key,
    sum(copies) as copies
from with_earlier
group by file_id, record_key;

delete from unloaded_records;

insert into unloaded_records
select
    file_id,
    record_key,
    copies
from leaving_records;

drop table leaving_records;
