-- Each month's spend, how far the data covers it, and how much of it rests on an assumption.

with spend as (
    select
        last_day(day) as month_end,
        sum(calls) as calls,
        sum(pruned_calls) as pruned_calls,
        count(distinct workload) as workloads,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cost) as cost,
        sum(unpriced_tokens) as unpriced_tokens,
        sum(cost_assumed_uncached) as cost_assumed_uncached,
        sum(calls_without_usage) as calls_without_usage,
        sum(calls_missing_a_count) as calls_missing_a_count,
        sum(estimates_without_actual) as estimates_without_actual,
        sum(actuals_without_estimate) as actuals_without_estimate,
        sum(calls_matched_by_size) as calls_matched_by_size,
        sum(calls_with_conflicting_copies) as calls_with_conflicting_copies,
        min(min(day)) over () as data_begins_on,
        max(max(day)) over () as data_ends_on
    from daily_spend
    group by month_end
),

listed as (
    select
        last_day(day) as month_end,
        sum(cost) as list_priced_cost
    from daily_usage
    where rate_source = 'list'
    group by month_end
)

-- The data's ends are cut to the month, so that a later day does not change an earlier month's page.
select
    spend.* exclude (data_begins_on, data_ends_on),  -- noqa: RF02
    listed.list_priced_cost,
    greatest(spend.data_begins_on, cast(date_trunc('month', spend.month_end) as date)) as first_day,
    least(spend.data_ends_on, spend.month_end) as last_day,
    spend.data_ends_on >= spend.month_end as is_whole
from spend
left join listed on spend.month_end = listed.month_end
where in_months(spend.month_end)
order by spend.month_end
