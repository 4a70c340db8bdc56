-- Each day's history allocation covers exactly the calls and the money of that day's turns.
-- severity: block

with entries as (
    select
        day,
        workload,
        calls - calls_without_usage as calls,
        cost
    from daily_spend
    where call_kind = 'turn'
    union all
    select
        day,
        workload,
        -calls as calls,
        -(fixed_cost + history_cost + unattributed_cost + new_cost + output_cost) as cost
    from daily_history
)

select
    day,
    workload,
    sum(calls) as unallocated_calls,
    sum(cost) as unallocated_cost
from entries
group by day, workload
having sum(calls) <> 0 or sum(cost) <> 0
