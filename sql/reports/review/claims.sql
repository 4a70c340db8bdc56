-- The costs that each month's logs state, beside ours for the same calls.
-- owners: filtered

select
    last_day(day) as month_end,
    log_format,
    count(difference) as calls,
    count(*) - count(difference) as calls_not_compared,
    sum(claimed_cost) filter (where difference is not null) as claimed_cost,
    sum(cost) filter (where difference is not null) as cost,
    sum(difference) as difference
from cost_claims
where in_months(day) and is_all_ours(day, workload)
group by month_end, log_format
order by month_end, log_format
