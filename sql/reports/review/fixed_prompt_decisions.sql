-- Oversized fixed prompts: 2,000 tokens or more, and a quarter or more of what the workload's turns cost.
-- owners: filtered

with prompts as (
    select
        last_day(day) as month_end,
        workload,
        sum(fixed_tokens) // sum(calls) as mean_tokens,
        sum(fixed_cost) as fixed_cost,
        sum(fixed_cost + history_cost + unattributed_cost + new_cost + output_cost) as cost,
        -- A learned size is that of the smallest opening prompts, which in a workload of single calls is the message.
        sum(calls) filter (where fixed_source in ('logged', 'policy') or history_tokens > 0) / sum(calls) as known_share
    from daily_history
    where in_months(day) and is_ours(workload, team)
    group by month_end, workload
)

select
    month_end,
    workload,
    'fixed_prompt' as topic,
    'Cut the fixed prompt by a quarter' as action,
    format(
        'Its {:,} tokens of instructions and tools take {:.0f}% of the spend on turns, at the cache rates paid.',
        mean_tokens, 100 * fixed_cost / cost
    ) as evidence,
    fixed_cost * 0.25 as saving,
    'modelled' as basis
from prompts
where mean_tokens >= 2000 and fixed_cost > 0 and 4 * fixed_cost >= cost and known_share >= 0.5
qualify row_number() over (partition by month_end order by fixed_cost desc, workload asc) <= 3
order by month_end asc, saving desc, workload asc
