-- Drops from the slice just read the records of calls that were pruned: their totals are in the ledger already.

delete from checked_records
where
    checked_records.reject_reason is null
    and (
        place_print(checked_records) in (select pruned_prints.print from pruned_prints)
        or id_print(checked_records) in (select pruned_prints.print from pruned_prints)
    )
