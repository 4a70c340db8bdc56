-- The bills of each month that are left out although they disagree with the one that counts.

select
    last_day(bill_conflicts.month) as month_end,
    left_out.file,
    counted.file as counted_file,
    bill_conflicts.amount,
    sum(bill_conflicts.amount) over (partition by bill_conflicts.month) as all_amount
from bill_conflicts
inner join files as left_out on bill_conflicts.file_id = left_out.file_id
inner join files as counted on bill_conflicts.counted_file_id = counted.file_id
where month_end in (select ranked_workloads.month_end from ranked_workloads)
qualify row_number() over (partition by month_end order by left_out.file, counted.file) <= 12
order by all
