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

-- Exported again with a column added or put right, a record with no identity would count twice. It is the same
-- record if it agrees in the fields that the earlier version had.
delete from facts
where
    facts.fact_id in (
        with unidentified as (
            select facts.*
            from facts
            inner join reread_facts on facts.fact_id = reread_facts.fact_id
            where facts.request_id is null and (facts.conversation_ref is null or facts.turn_number is null)
        ),

        earlier_versions as (
            select
                unidentified.file_id,
                unidentified.file_version,
                files.file_version as last_version,
                count(unidentified.input_tokens) > 0 as has_input,
                count(unidentified.output_tokens) > 0 as has_output,
                count(unidentified.cache_read_tokens) > 0 as has_cache,
                count(unidentified.input_tokens_estimated) > 0 as has_estimate,
                count(unidentified.workload) > 0 as has_workload,
                count(unidentified.conversation_ref) > 0 as has_conversation
            from unidentified
            inner join files on unidentified.file_id = files.file_id
            where unidentified.file_version < files.file_version
            group by all
        ),

        compared as (
            select
                facts.fact_id,
                facts.file_version = earlier.last_version as is_later,
                [
                    earlier.file_id::varchar, earlier.file_version::varchar, facts.logged_at::varchar, facts.model,
                    if(earlier.has_input, facts.input_tokens::varchar, null),
                    if(earlier.has_output, facts.output_tokens::varchar, null),
                    if(earlier.has_cache, facts.cache_read_tokens::varchar, null),
                    if(earlier.has_estimate, facts.input_tokens_estimated::varchar, null),
                    if(earlier.has_workload, facts.workload, null),
                    if(earlier.has_conversation, facts.conversation_ref, null)
                ]::varchar as shared_fields
            from facts
            inner join earlier_versions as earlier on facts.file_id = earlier.file_id
            where
                facts.file_version = earlier.last_version
                or (
                    facts.file_version = earlier.file_version
                    and facts.fact_id in (select unidentified.fact_id from unidentified)
                )
        )

        select compared.fact_id
        from compared
        qualify
            not compared.is_later
            and 2 * count(*) filter (where compared.is_later) over (partition by compared.shared_fields)
            >= count(*) over (partition by compared.shared_fields)
    );

drop table reread_facts;
