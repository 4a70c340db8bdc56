-- The last day against the day before and the week before: in all (no series), then by series.
-- Days from before the data began, and its first day, which may be a part day, are kept out of the mean.

with span as (
    select least(7, any_value(clock.as_of_day) - min(daily_spend.day) - 1) as mean_days
    from daily_spend
    cross join clock
),

spend as (
    select
        recent_spend.*,
        recent_workloads.series,
        span.mean_days,
        -- A day with no calls cost nothing; one whose calls have no price has an unknown cost.
        recent_spend.days_ago between 1 and span.mean_days as is_in_mean
    from recent_spend
    inner join recent_workloads on recent_spend.workload = recent_workloads.workload
    cross join span
)

select
    series,
    case when series > 0 then min(workload) end as workload,
    count(distinct workload) as workloads,
    any_value(reached_time) as reached_time,
    any_value(mean_days) as mean_days,
    coalesce(sum(calls) filter (where days_ago = 0), 0) as calls,
    case when bool_or(days_ago = 0) then sum(cost) filter (where days_ago = 0) else 0 end as day_cost,
    case when bool_or(days_ago = 1) then sum(cost) filter (where days_ago = 1) else 0 end as day_before_cost,
    case
        when any_value(mean_days) < 1 then null
        when not bool_or(is_in_mean) then 0
        else divide_money(sum(cost) filter (where is_in_mean), any_value(mean_days))
    end as mean_cost,
    case
        when any_value(mean_days) < 1 then null
        when not bool_or(is_in_mean) then 0
        when count(cost) filter (where is_in_mean) > 0
            then divide_money(coalesce(sum(cost_by_now) filter (where is_in_mean), 0), any_value(mean_days))
    end as mean_cost_by_now,
    sum(cost) as recent_cost,
    sum(cost_assumed_uncached) as cost_assumed_uncached,
    bool_or(has_list_prices) as has_list_prices,
    sum(unpriced_tokens) as unpriced_tokens
from spend
group by rollup (series)
order by series is not null, series = 0, series
