-- The versions and modes of the six costliest workloads that have several: the newest four of each.
-- A version that ended with the month before stands beside its successor.
-- owners: filtered

with offered as (
    select
        ranked_workloads.month_end,
        compared.*,
        compared.month < date_trunc('month', ranked_workloads.month_end) as is_earlier
    from ranked_workloads
    inner join policy_comparisons as compared
        on ranked_workloads.workload = compared.workload
        and date_diff('month', compared.month, ranked_workloads.month_end) in (0, 1)
    where compared.turns > 0 and compared.input_tokens > 0 and is_all_ours(compared.month, compared.workload)
    window same_workload as (partition by ranked_workloads.month_end, compared.workload)
    qualify
        not is_earlier
        or (
            count(*) over (
                partition by
                    ranked_workloads.month_end, compared.workload, compared.policy_version, compared.policy_mode
            ) = 1
            and count(*) filter (where not is_earlier) over same_workload = 1
        )
),

newest as (
    select
        *,
        sum(cost) over same_workload as workload_cost
    from offered
    window same_workload as (partition by month_end, workload)
    qualify
        count(*) over same_workload > 1
        and row_number() over (same_workload order by first_day desc, policy_version desc, policy_mode asc) <= 4
)

select * from newest
qualify dense_rank() over (partition by month_end order by workload_cost desc, workload asc) <= 6
order by
    month_end asc, workload_cost desc, workload asc,
    min(first_day) over (partition by month_end, workload, policy_version) asc,
    policy_version asc nulls first, policy_mode desc nulls first
