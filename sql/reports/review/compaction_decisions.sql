-- Workloads whose compactions lose money. One that is still pending is left out, and so is one of a prompt that filled
-- 80% of the context window, which could not have been put off.
-- owners: filtered

with losses as (
    select
        last_day(day) as month_end,
        workload,
        count(*) as compactions,
        count(*) filter (where status = 'paid_back') as paid_back,
        -sum(net_saving) filter (where status <> 'pending') as saving
    from compactions
    where
        in_months(day) and is_all_ours(day, workload)
        and coalesce(tokens_before < 0.8 * context_window_tokens, true)
    group by month_end, workload
)

select
    month_end,
    workload,
    'history' as topic,
    'Compact later, or not at all' as action,
    format('{:,} of {:,} compactions got the turns that they needed to pay back.', paid_back, compactions) as evidence,
    saving,
    true as is_ceiling,
    'modelled' as basis
from losses
where saving > 0
qualify row_number() over (partition by month_end order by saving desc, workload asc) <= 3
order by month_end asc, saving desc, workload asc
