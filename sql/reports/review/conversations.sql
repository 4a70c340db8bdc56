-- Each month's ten costliest conversations, counting only their calls in that month.

with costliest as (
    select
        last_day(day) as month_end,
        workload,
        conversation_ref,
        count(*) as calls,
        max(input_tokens) as peak_input_tokens,
        sum(cost) as cost,
        count(*) over (partition by month_end) as all_conversations,
        row_number() over (
            partition by month_end order by sum(cost) desc, workload asc, conversation_ref asc
        ) as place
    from calls
    where conversation_ref is not null and cost is not null
    group by month_end, workload, conversation_ref
    qualify place <= 10
)

select
    costliest.*,
    case
        when sum(turns.history_tokens) > 0 or sum(turns.unattributed_tokens) = 0 then sum(turns.history_cost)
    end as history_cost
from costliest
left join history_allocations as turns
    on costliest.month_end = last_day(turns.day)
    and costliest.workload = turns.workload
    and costliest.conversation_ref = turns.conversation_ref
group by all
order by costliest.month_end, costliest.place
