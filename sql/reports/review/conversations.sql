-- Each month's ten costliest conversations, counting only their calls in that month.
-- owners: filtered

with counts as (
    select
        last_day as month_end,
        sum(priced_conversations) as all_conversations
    from monthly_conversations
    where is_our_month(monthly_conversations)
    group by month_end
)

select
    counts.month_end,
    costliest.workload,
    costliest.conversation_ref,
    costliest.began_on,
    costliest.ended_on,
    costliest.calls,
    costliest.peak_input_tokens,
    costliest.cost,
    row_number() over (
        partition by counts.month_end
        order by costliest.cost desc, costliest.workload asc, costliest.conversation_ref asc
    ) as place,
    counts.all_conversations
from costliest_conversations as costliest
inner join counts on costliest.last_day = counts.month_end
where is_our_month(costliest)  -- noqa: RF02
qualify place <= 10
order by counts.month_end, place
