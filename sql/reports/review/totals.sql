-- Each month's spend, how far the data covers it, and how much of it rests on an assumption.
-- owners: filtered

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
        coalesce(sum(cost) filter (where team is not null), 0) as cost_with_team,
        coalesce(sum(cost) filter (where workload <> 'unassigned' or team is not null), 0) as attributed_cost
    from daily_spend
    where in_months(day) and is_ours(workload, team)
    group by month_end
),

listed as (
    select
        last_day(day) as month_end,
        sum(cost) filter (where rate_source = 'list') as list_priced_cost,
        sum(quantity) filter (where not is_fee(token_class)) as billable_tokens
    from daily_usage
    where in_months(day) and is_ours(workload, team)
    group by month_end
)

-- The data's ends are cut to the month, so that a later day does not change an earlier month's page.
select
    spend.*,
    listed.list_priced_cost,
    listed.billable_tokens,
    greatest(spend_calendar.first_day, cast(date_trunc('month', spend.month_end) as date)) as first_day,
    least(data_end.last_day, spend.month_end) as last_day,
    data_end.last_whole_day >= spend.month_end as is_whole,
    if(data_end.last_day = spend.month_end and not is_whole, data_end.stops_at, null) as stops_at
from spend
cross join spend_calendar
cross join data_end
left join listed on spend.month_end = listed.month_end
order by spend.month_end
