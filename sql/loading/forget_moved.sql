-- After the settings of a folder's logs changed. A rotated or renamed file was read again, but what the ledger holds
-- under its old name was not, and may no longer look like a copy. The files in `outdated_files` have such records.

delete from facts
where
    facts.fact_id in (
        with held as (
            select
                facts.fact_id,
                facts.file_id,
                facts.file_version,
                facts.file_version = files.file_version
                and facts.file_id in (select unnest(getvariable('read_files'))) as is_later,
                [
                    files.folder_keys[1], facts.log_format, facts.logged_at::varchar, facts.request_id, facts.model,
                    facts.input_tokens::varchar, facts.output_tokens::varchar, facts.input_tokens_estimated::varchar
                ]::varchar as shared_fields
            from facts
            inner join files on facts.file_id = files.file_id
            where is_later or facts.file_id in (select unnest(getvariable('outdated_files')))
        )

        select held.fact_id
        from held
        qualify
            not held.is_later
            and row_number() over (
                partition by held.shared_fields, held.file_id, held.file_version order by held.fact_id
            ) <= count(*) filter (where held.is_later) over (partition by held.shared_fields)
    )
