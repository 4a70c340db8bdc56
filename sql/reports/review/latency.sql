-- Latency by input size: of all calls (no series), and by series.
-- owners: filtered

with bins as (
    select
        ranked.month_end,
        ranked.series,
        outcomes.size_band,
        outcomes.latency_bin,
        sum(outcomes.calls) as calls,
        sum(outcomes.latency_ms) / sum(outcomes.calls) as mean_ms
    from daily_outcomes as outcomes
    inner join ranked_workloads as ranked on is_ranked(ranked, outcomes)  -- noqa: RF02
    where outcomes.size_band is not null and outcomes.outcome <> 'failed'
    group by ranked.month_end, outcomes.size_band, outcomes.latency_bin, rollup (ranked.series)
),

counted as (
    select
        *,
        sum(calls) over (same_band order by latency_bin) / sum(calls) over same_band as so_far
    from bins
    window same_band as (partition by month_end, series, size_band)
)

select
    month_end,
    series,
    case when size_band = 0 then 0 else 500 * (cast(1 as bigint) << size_band) end as from_tokens,
    1000 * (cast(1 as bigint) << size_band) as below_tokens,
    sum(calls) as calls,
    binned_quantile(mean_ms, so_far, 0.5) as median_ms,
    binned_quantile(mean_ms, so_far, 0.95) as p95_ms
from counted
group by month_end, series, size_band
order by month_end, series, size_band
