-- Prompt sizes by the time since a conversation's stream began, for each month's four costliest workloads.
-- owners: filtered

with bins as (
    select
        ranked.month_end,
        ranked.series,
        prompts.from_minutes,
        sum(prompts.calls) as calls,
        sum(prompts.input_tokens) / sum(prompts.calls) as tokens,
        sum(sum(prompts.calls)) over (same_age order by prompts.size_bin) / sum(sum(prompts.calls)) over same_age
            as so_far
    from daily_prompts as prompts
    inner join ranked_workloads as ranked on is_ranked(ranked, prompts)  -- noqa: RF02
    where ranked.series between 1 and 4 and prompts.from_minutes is not null
    group by ranked.month_end, ranked.series, prompts.from_minutes, prompts.size_bin
    window same_age as (partition by ranked.month_end, ranked.series, prompts.from_minutes)
)

select
    month_end,
    series,
    from_minutes,
    sum(calls) as calls,
    [binned_quantile(tokens, so_far, 0.1), binned_quantile(tokens, so_far, 0.5), binned_quantile(tokens, so_far, 0.9)]
        as input_tokens
from bins
group by month_end, series, from_minutes
order by month_end, series, from_minutes
