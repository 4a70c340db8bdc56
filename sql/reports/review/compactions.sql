-- Whether each month's compactions paid: in all (no workload), then for the twelve workloads that did worst.
-- owners: filtered

with grouped as (
    select
        last_day(day) as month_end,
        workload,
        count(*) as compactions,
        count(*) filter (where status = 'paid_back') as paid_back,
        count(*) filter (where status = 'pending') as pending,
        count(*) filter (where status = 'lost') as lost,
        count(*) filter (where status = 'failed') as failed,
        count(*) filter (where net_saving is null) as unvalued,
        count(*) filter (where basis = 'modelled') as modelled,
        count(*) filter (where basis = 'inferred') as inferred,
        count(break_even_turns) as with_break_even,
        quantile_disc(break_even_turns, 0.5) as break_even_turns,
        quantile_disc(reuse_turns, 0.5) as reuse_turns,
        sum(compaction_cost) as compaction_cost,
        -- A pending compaction may still pay back, so it alone does not make a loss.
        coalesce(sum(net_saving) < 0 and sum(net_saving) filter (where status <> 'pending') < 0, false) as is_losing,
        sum(net_saving) as net_saving
    from compactions
    where in_months(day) and is_all_ours(day, workload)
    group by grouping sets ((month_end), (month_end, workload))
)

select
    *,
    count(workload) over same_month as all_workloads,
    count(workload) filter (where is_losing) over same_month as losing_workloads,
    row_number() over (
        partition by month_end order by workload is not null asc, is_losing desc, net_saving asc, workload asc
    ) as place
from grouped
window same_month as (partition by month_end)
qualify place <= 13
order by month_end, place
