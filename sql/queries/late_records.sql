-- New records in the slice just read that are dated in a pruned period.

select count(*) as late_records
from checked_records
where reject_reason is null and logged_at < getvariable('pruned_before')
