-- Each conversation's largest prompt of the month against its model's context window, by series.
-- owners: filtered

with bins as (
    select
        ranked.month_end,
        ranked.series,
        sum(peaks.conversations) as conversations,
        sum(peaks.peak_input_tokens) / sum(peaks.conversations) as bin_mean,
        sum(sum(peaks.conversations)) over (partition by ranked.month_end, ranked.series order by peaks.size_bin)
        / sum(sum(peaks.conversations)) over (partition by ranked.month_end, ranked.series) as share_so_far,
        max(peaks.largest_input_tokens) as largest_input_tokens,
        min(peaks.smallest_window_tokens) as smallest_window_tokens,
        max(peaks.largest_window_tokens) as largest_window_tokens,
        sum(peaks.with_window) as with_window,
        max(peaks.fullest) as fullest,
        sum(peaks.nearly_full) as nearly_full
    from monthly_conversations as peaks
    inner join ranked_workloads as ranked on peaks.last_day = ranked.month_end and peaks.workload = ranked.workload
    where is_our_month(peaks) and peaks.size_bin is not null  -- noqa: RF02
    group by ranked.month_end, ranked.series, peaks.size_bin
)

select
    month_end,
    series,
    sum(conversations) as conversations,
    [
        binned_quantile(bin_mean, share_so_far, 0.5), binned_quantile(bin_mean, share_so_far, 0.95),
        max(largest_input_tokens)
    ] as peak_tokens,
    min(smallest_window_tokens) as smallest_window_tokens,
    max(largest_window_tokens) as largest_window_tokens,
    sum(with_window) as with_window,
    max(fullest) as fullest,
    sum(nearly_full) as nearly_full
from bins
group by month_end, series
order by month_end, series = 0, series
