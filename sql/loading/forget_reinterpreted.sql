-- The files in `reinterpreted_files` were rewritten and read with other settings, so a record that is in both
-- versions may differ in any label or count. It is known again by its time, its id and one count.

delete from facts
where
    facts.fact_id in (
        with held as (
            select
                facts.*,
                facts.file_version = files.file_version as is_later,
                bool_and(facts.request_id is not null) over (partition by facts.file_id) as has_ids
            from facts
            inner join files on facts.file_id = files.file_id
            where facts.file_id in (select unnest(getvariable('reinterpreted_files')))
        ),

        keyed as (
            select
                held.fact_id,
                held.file_id,
                held.file_version,
                held.is_later,
                sides.side,
                concat_ws(
                    chr(31), held.logged_at, held.pass_number, if(held.has_ids, held.request_id, null),
                    if(sides.side = 'input', held.input_tokens, held.output_tokens)
                ) as shared_fields
            from held
            cross join (values ('input'), ('output')) as sides (side)
        ),

        matched as (
            select keyed.*
            from keyed
            qualify
                not keyed.is_later
                and row_number() over (
                    partition by keyed.file_id, keyed.side, keyed.shared_fields, keyed.file_version
                    order by keyed.fact_id
                ) <= count(*) filter (where keyed.is_later) over (
                    partition by keyed.file_id, keyed.side, keyed.shared_fields
                )
        ),

        -- The count that finds more records is the one that the settings left alone.
        best as (
            select
                matched.file_id,
                matched.side
            from matched
            group by matched.file_id, matched.side
            qualify row_number() over (partition by matched.file_id order by count(*) desc, matched.side asc) = 1
        )

        select matched.fact_id
        from matched
        inner join best on matched.file_id = best.file_id and matched.side = best.side
    )
