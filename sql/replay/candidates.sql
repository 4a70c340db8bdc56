-- The workloads that a review may replay, with the calls and cost that its sample stands for.
-- One that has pruned calls in those days is left out: what remains is not a fair sample of it.

select
    workload,
    sum(calls) as calls,
    coalesce(sum(cost) filter (where unpriced_tokens = 0), 0) as cost
from daily_spend
where
    day between getvariable('replay_since') and getvariable('replay_until')
    and list_contains(getvariable('replay_workloads'), workload)
group by workload
having sum(pruned_calls) = 0 and sum(cost) > 0
order by workload
