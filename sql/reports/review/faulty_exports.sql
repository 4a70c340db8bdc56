-- The bills of each month that are incomplete, in another currency or partly rejected.

with months as (
    select distinct month_end from ranked_workloads
)

select
    months.month_end,
    bill_exports.file,
    bill_exports.problem
from bill_exports
inner join months
    on bill_exports.first_day <= months.month_end and bill_exports.last_day >= date_trunc('month', months.month_end)
where bill_exports.problem is not null
qualify row_number() over (partition by months.month_end order by bill_exports.file, bill_exports.problem) <= 12
order by all
