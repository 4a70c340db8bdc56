-- A log that was rotated into a source with another workload no longer looks like a copy of itself. So a version of a
-- file that is `departed` goes, if one of the `fresh_files` with another workload holds every record of it.
-- noqa: disable=AL04, AM01, LT02, PRS, RF02

delete from facts
using (
    with fresh as (
        select
            file_id,
            file_version,
            workload
        from files
        where file_id in (select unnest(getvariable('fresh_files')))
    ),

    departed as (
        select
            pair[1] as file_id,
            pair[2] as last_version
        from unnest(getvariable('departed')) as pairs (pair)
    ),

    -- By time first, so that a night does not work through all the logs that were ever rotated.
    suspects as (
        select distinct
            facts.file_id,
            facts.file_version
        from facts
        inner join departed on facts.file_id = departed.file_id and facts.file_version <= departed.last_version
        where facts.logged_at in (select logged_at from facts semi join fresh using (file_id, file_version))
    ),

    earlier as (
        select
            file_id,
            file_version,
            record_key,
            count(*) as copies,
            count(*) over (partition by file_id, file_version) as record_keys
        from sourced_facts
        semi join suspects using (file_id, file_version)
        where not is_provisional
        group by file_id, file_version, record_key
    ),

    later as (
        select
            fresh.file_id,
            fresh.workload,
            sourced_facts.record_key,
            count(*) as copies
        from sourced_facts
        inner join fresh using (file_id, file_version)
        group by all
    )

    select distinct
        earlier.file_id,
        earlier.file_version
    from earlier
    inner join files on earlier.file_id = files.file_id
    inner join later on earlier.record_key = later.record_key and earlier.copies <= later.copies
    where later.workload is distinct from files.workload
    group by earlier.file_id, earlier.file_version, earlier.record_keys, later.file_id
    having count(*) = earlier.record_keys
) as moved
where facts.file_id = moved.file_id and facts.file_version = moved.file_version
