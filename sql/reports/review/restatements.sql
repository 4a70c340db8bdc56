-- The twelve largest changes to closed months that each month takes in.
-- owners: filtered

select
    last_day(booked_in) as month_end,
    month,
    workload,
    model,
    cast(sum(calls) as bigint) as calls,
    cast(sum(tokens) as bigint) as tokens,
    sum(amount) as amount,
    count(*) over booking as all_restatements,
    sum(sum(amount)) over booking as all_amount,
    list_sort(list_distinct(list(month) over booking)) as all_months,
    row_number() over (
        partition by month_end order by abs(sum(amount)) desc, month asc, workload asc, model asc
    ) as place
from restatements
where is_ours(workload, team)
group by month_end, month, workload, model
window booking as (partition by month_end)
qualify place <= 12
order by month_end, place
