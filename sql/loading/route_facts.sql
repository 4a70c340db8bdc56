-- Stores the `checked` records that are ready as they stream past, and hands the rest to `set_aside`: rejects, those
-- with a field that `facts` lacks, any that may have been pruned, and those that share a record of the feed.
-- A second `insert` would make DuckDB hold every record. Both functions are Python's, and return null.
-- noqa: disable=all

with numbered as (
    select
        checked.* exclude (record_number),
        files.file_version,
        getvariable('log_format') as log_format,
        case when checked.pass_number = 0 then getvariable('first_fact_id') + checked.record_number end as fact_id
    from checked
    inner join (select file_id, file_version from files) as files using (file_id)
),

routed as (
    select
        *,
        concat(*columns(lambda name: name = 'reject_reason' or name in getvariable('unlogged_fields'))) = '' as fits,
        case
            when fits and fact_id is not null and getvariable('is_unpruned') then case
                when len(dropped_names) > 0
                    then note_names(concat(file_id, chr(0), array_to_string(dropped_names, chr(0)))) is null
                else true
            end
            else set_aside(numbered)
        end as is_ready
    from numbered
)

insert into facts by name
select columns(lambda name: name in getvariable('fact_columns')) from routed
where is_ready
