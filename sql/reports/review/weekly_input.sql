-- Cache-weighted input per call, by week from Monday, for the eight weeks up to each month's end: in all (no series),
-- and by series. A token counts as its rate over the plain input rate, so a cache read at a tenth counts a tenth.
-- owners: filtered

with months as (
    select
        last_day(day) as month_end,
        cast(date_trunc('week', max(day)) as date) - 49 as first_day
    from daily_spend
    where in_months(day) and is_ours(workload, team)
    group by month_end
),

entries as (
    select
        day,
        workload,
        calls - calls_without_usage as calls,
        input_tokens,
        0 as weight_tokens
    from daily_spend
    where is_ours(workload, team) and input_tokens is not null
    union all
    select
        daily_usage.day,
        daily_usage.workload,
        0 as calls,
        0 as input_tokens,
        -- In whole millionths of a token, since a sum of floats differs from run to run.
        daily_usage.quantity * cast(daily_usage.per_million / rate_cards.input_rate - 1000000 as hugeint)
            as weight_tokens
    from daily_usage
    inner join rate_cards on daily_usage.card_id = rate_cards.card_id
    where
        is_ours(daily_usage.workload, daily_usage.team) and rate_cards.input_rate > 0
        and daily_usage.token_class in ('cache_read', 'cache_write', 'cache_write_long')
),

weeks as (
    select
        months.month_end,
        cast(date_trunc('week', entries.day) as date) as week,
        coalesce(ranked.series, 0) as series,
        entries.*
    from months
    inner join entries on entries.day between months.first_day and months.month_end
    left join ranked_workloads as ranked on months.month_end = ranked.month_end and entries.workload = ranked.workload
)

select
    month_end,
    week,
    series,
    sum(calls) as calls,
    sum(input_tokens) / sum(calls) as input_tokens,
    (1000000 * sum(input_tokens) + coalesce(sum(weight_tokens), 0)) / (1000000 * sum(calls)) as weighted_tokens
from weeks
group by month_end, week, rollup (series)
having sum(calls) > 0
order by month_end, week, series
