-- The days up to an estimator's last bucket that lost conversations to pruning. They stand as they were judged.
-- governs: workload, model, day

with settled as (
    select
        workload,
        model,
        estimator,
        max(last_day) as last_day
    from pruned_buckets
    group by all
)

select distinct
    settled.workload,
    settled.model,
    settled.estimator,
    daily_spend.day
from daily_spend
inner join settled
    on daily_spend.workload = settled.workload
    and daily_spend.model = settled.model
    and daily_spend.day <= settled.last_day
