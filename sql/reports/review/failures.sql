-- What failed calls and retries cost: in all (no series), then by series. A retry that failed counts as failed.
-- owners: filtered

select
    ranked.month_end,
    ranked.series,
    sum(outcomes.calls) as calls,
    sum(outcomes.cost) as cost,
    coalesce(sum(outcomes.calls) filter (where outcomes.outcome = 'unknown'), 0) as calls_without_outcome,
    coalesce(sum(outcomes.calls) filter (where outcomes.outcome = 'failed'), 0) as failed_calls,
    coalesce(sum(outcomes.calls) filter (where outcomes.outcome = 'retry'), 0) as retries,
    coalesce(sum(outcomes.calls_without_usage) filter (where outcomes.outcome in ('failed', 'retry')), 0)
        as without_usage,
    -- A call with no usage costs nothing; one with no rate has an unknown cost.
    case
        when bool_or(outcomes.outcome = 'failed' and outcomes.calls > outcomes.calls_without_usage)
            then sum(outcomes.cost) filter (where outcomes.outcome = 'failed')
        else 0
    end as failed_cost,
    case
        when bool_or(outcomes.outcome = 'retry' and outcomes.calls > outcomes.calls_without_usage)
            then sum(outcomes.cost) filter (where outcomes.outcome = 'retry')
        else 0
    end as retry_cost
from daily_outcomes as outcomes
inner join ranked_workloads as ranked on is_ranked(ranked, outcomes)  -- noqa: RF02
group by ranked.month_end, rollup (ranked.series)
order by ranked.month_end, ranked.series is not null, ranked.series = 0, ranked.series
