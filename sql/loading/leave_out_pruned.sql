-- Drops from the slice just read the records of calls that were pruned: their totals are in the ledger already.

-- What an erased conversation logs later counts, under another name. Its old records are known by the old one.
update checked_records
set conversation_ref = erased_name(checked_records.conversation_ref)
where
    erased_print(checked_records.conversation_ref) in (select pruned_prints.print from pruned_prints)
    and place_print(checked_records) not in (select pruned_prints.print from pruned_prints)
    and not coalesce(id_print(checked_records) in (select pruned_prints.print from pruned_prints), false);

delete from checked_records
where
    checked_records.rowid in (
        with printed as (
            select
                records.rowid as place,
                records.file_id,
                records.request_id is null and records.conversation_ref is null as is_nameless,
                place_print(records) as by_place,
                id_print(records) as by_id
            from checked_records as records
            where records.reject_reason is null
        ),

        pruned as (
            select
                pruned_prints.print,
                count(*) as calls
            from pruned_prints
            where pruned_prints.print in (select printed.by_place from printed)
            group by pruned_prints.print
        )

        select printed.place
        from printed
        inner join pruned on printed.by_place = pruned.print
        -- A file with more identical rows than were pruned has further calls.
        qualify
            not printed.is_nameless
            or row_number() over (partition by printed.file_id, printed.by_place order by printed.place) <= pruned.calls
        union all
        select printed.place
        from printed
        where printed.by_id in (select pruned_prints.print from pruned_prints)
    )
