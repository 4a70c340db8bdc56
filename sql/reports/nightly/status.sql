-- The night's date, the last day with calls up to it, and how many estimator groups could lately be judged.

with recent_groups as (
    select bool_or(buckets.verdict <> 'not_enough_data') as is_judged
    from variance_buckets as buckets
    inner join clock on buckets.last_day between clock.as_of_day - 7 and clock.as_of_day
    group by buckets.workload, buckets.model, buckets.estimator
)

select
    clock.as_of_day as day,
    (
        select max(daily_spend.day) from daily_spend
        where daily_spend.day <= clock.as_of_day
    ) as last_day_with_calls,
    (select count(*) from recent_groups) as all_groups,
    (select count(*) filter (where recent_groups.is_judged) from recent_groups) as judged_groups
from clock
