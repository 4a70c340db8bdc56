-- Each conversation's largest prompt of the month against its model's context window, by series.
-- The window is the smallest that a policy for the workload and model states, or else the price list's.
-- owners: filtered

with stated as (
    select
        workload,
        model,
        min(context_window_tokens) as window_tokens
    from call_policies
    group by workload, model
),

listed as (
    select
        model,
        min(context_window_tokens) as window_tokens
    from list_models
    group by model
),

peaks as (
    select
        last_day(days.day) as month_end,
        days.workload,
        max(days.peak_input_tokens) as peak_tokens,
        max(days.peak_input_tokens / nullif(coalesce(stated.window_tokens, listed.window_tokens), 0)) as fill,
        min(coalesce(stated.window_tokens, listed.window_tokens)) as smallest_window_tokens,
        max(coalesce(stated.window_tokens, listed.window_tokens)) as largest_window_tokens
    from conversation_days as days
    left join stated on days.workload = stated.workload and days.model = stated.model
    left join listed on days.model = listed.model
    where
        in_months(days.day) and is_ours(days.workload, days.team)
        and days.conversation_ref is not null and days.peak_input_tokens is not null
    group by month_end, days.workload, days.conversation_ref
)

select
    ranked.month_end,
    ranked.series,
    count(*) as conversations,
    quantile_disc(peaks.peak_tokens, [0.5, 0.95, 1]) as peak_tokens,
    min(peaks.smallest_window_tokens) as smallest_window_tokens,
    max(peaks.largest_window_tokens) as largest_window_tokens,
    count(peaks.fill) as with_window,
    max(peaks.fill) as fullest,
    count(*) filter (where peaks.fill >= 0.8) as nearly_full
from peaks
inner join ranked_workloads as ranked on peaks.month_end = ranked.month_end and peaks.workload = ranked.workload
group by ranked.month_end, ranked.series
order by ranked.month_end, ranked.series = 0, ranked.series
