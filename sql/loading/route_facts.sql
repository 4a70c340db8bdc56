-- Stores the `checked` records of one slice that are ready, and sets the rest aside in `checked_records`:
-- rejects, those with a field that `facts` lacks, any that may have been pruned, and those that share a record
-- of the feed, and so its number.
-- noqa: disable=all

with routed as materialized (
    select
        checked.* exclude (record_number),
        files.file_version,
        getvariable('log_format') as log_format,
        case when checked.pass_number = 0 then getvariable('first_fact_id') + checked.record_number end as fact_id,
        concat(*columns(lambda name: name = 'reject_reason' or name in getvariable('unlogged_fields'))) = '' as fits,
        fits and fact_id is not null and getvariable('is_unpruned') as is_ready
    from checked
    inner join (select file_id, file_version from files) as files using (file_id)
),

set_aside as (
    insert into checked_records by name
    select * exclude (fits, is_ready) from routed
    where not is_ready
),

named as (
    insert into unlisted_names
    select distinct file_id, unnest(dropped_names) from routed
    where is_ready and len(dropped_names) > 0
)

insert into facts by name
select columns(lambda name: name in getvariable('fact_columns')) from routed
where is_ready
