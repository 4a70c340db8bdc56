-- Each month's ten costliest conversations, counting only their calls in that month.
-- owners: filtered

with spent as (
    select
        last_day(day) as month_end,
        workload,
        conversation_ref,
        sum(calls) as calls,
        max(peak_input_tokens) as peak_input_tokens,
        sum(cost) as cost
    from conversation_days
    where in_months(day) and is_ours(workload, team) and conversation_ref is not null
    group by month_end, workload, conversation_ref
    having sum(cost) is not null
),

counts as (
    select
        month_end,
        count(*) as all_conversations
    from spent
    group by month_end
),

costliest as (
    select
        *,
        row_number() over (partition by month_end order by cost desc, workload asc, conversation_ref asc) as place
    from spent
    qualify place <= 10
)

select
    costliest.*,
    counts.all_conversations
from costliest
inner join counts using (month_end)
order by costliest.month_end, costliest.place
