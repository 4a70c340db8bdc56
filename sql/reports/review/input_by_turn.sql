-- Prompt sizes by turn number, in at most 30 steps, for each month's four costliest workloads.
-- owners: filtered

with cells as (
    select
        ranked.month_end,
        ranked.series,
        prompts.turn_bin,
        prompts.size_bin,
        min(min(prompts.first_turn)) over same_turns as first_turn,
        max(max(prompts.last_turn)) over same_turns as last_turn,
        sum(prompts.calls) as calls,
        sum(prompts.input_tokens) as input_tokens,
        sum(sum(prompts.calls)) over (same_series order by prompts.turn_bin) / sum(sum(prompts.calls)) over same_series
            as turns_so_far
    from daily_prompts as prompts
    inner join ranked_workloads as ranked on is_ranked(ranked, prompts)  -- noqa: RF02
    where ranked.series between 1 and 4 and prompts.turn_bin is not null
    group by ranked.month_end, ranked.series, prompts.turn_bin, prompts.size_bin
    window
        same_series as (partition by ranked.month_end, ranked.series),
        same_turns as (partition by ranked.month_end, ranked.series, prompts.turn_bin)
),

-- A few very long conversations would squeeze all the others into the first step.
reached as (
    select
        *,
        min(last_turn) filter (where turns_so_far >= 0.99) over (partition by month_end, series) as reach
    from cells
),

bins as (
    select
        month_end,
        series,
        first_turn // (reach // 30 + 1) as step,
        min(first_turn) as from_turn,
        max(last_turn) as to_turn,
        sum(input_tokens) / sum(calls) as tokens,
        sum(sum(calls)) over (same_step order by size_bin) / sum(sum(calls)) over same_step as so_far
    from reached
    where last_turn <= reach
    group by month_end, series, step, size_bin
    window same_step as (partition by month_end, series, step)
)

select
    month_end,
    series,
    min(from_turn) as first_turn,
    max(to_turn) as last_turn,
    [binned_quantile(tokens, so_far, 0.1), binned_quantile(tokens, so_far, 0.5), binned_quantile(tokens, so_far, 0.9)]
        as input_tokens
from bins
group by month_end, series, step
order by month_end, series, step
