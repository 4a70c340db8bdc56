-- Each month's twelve most worrying estimator groups with their buckets, and counts over all its groups.
-- A bucket that spans two months shows in both.
-- owners: filtered

with buckets as (
    select
        *,
        unnest(list_distinct([last_day(first_day), last_day(last_day)])) as month_end
    from variance_buckets
),

grouped as (
    select
        month_end,
        workload,
        model,
        estimator,
        sum(calls) as calls,
        count(*) filter (where verdict <> 'not_enough_data') as judged_buckets,
        count(*) filter (where verdict in ('over', 'under')) as breaches,
        list({
            'first_day': first_day, 'last_day': last_day, 'bias': bias, 'bias_low': bias_low, 'bias_high': bias_high,
            'p95_error': p95_error, 'baseline': baseline, 'tolerance': tolerance, 'verdict': verdict
        } order by first_day) as buckets
    from buckets
    where in_months(month_end) and is_all_ours(month_end, workload)
    group by month_end, workload, model, estimator
)

select
    *,
    count(*) over same_month as all_groups,
    count(*) filter (where judged_buckets > 0) over same_month as judged_groups,
    count(*) filter (where breaches > 0) over same_month as breaching_groups,
    row_number() over (
        partition by month_end
        order by breaches desc, judged_buckets > 0 desc, calls desc, workload asc, model asc, estimator asc
    ) as place
from grouped
window same_month as (partition by month_end)
qualify place <= 12
order by month_end, place
