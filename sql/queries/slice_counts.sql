-- What the slice just read holds, for a load's summary.

select
    count(*) - count(reject_reason) as records,
    count(reject_reason) as rejected,
    count(*) filter (where prefix(reject_reason, getvariable('cut_short'))) as cut_short_files
from checked_records
where not is_unfinished
