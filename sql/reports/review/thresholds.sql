-- For each charted workload, the thresholds that governed most of its turns, and how many sets there were.
-- owners: filtered

with traffic as (
    select
        last_day(day) as month_end,
        workload,
        model,
        policy_version,
        sum(calls) as calls
    from daily_prompts
    where in_months(day) and is_ours(workload, team)
    group by all
)

select
    ranked.month_end,
    ranked.series,
    call_policies.warn_tokens,
    call_policies.compact_tokens,
    call_policies.stop_tokens,
    call_policies.budget_tokens,
    count(*) over (partition by ranked.month_end, ranked.series) as policy_sets
from traffic
inner join ranked_workloads as ranked on traffic.month_end = ranked.month_end and traffic.workload = ranked.workload
inner join call_policies
    on traffic.workload = call_policies.workload
    and traffic.model = call_policies.model
    and traffic.policy_version = call_policies.policy_version
where ranked.series between 1 and 4
group by
    ranked.month_end, ranked.series, call_policies.warn_tokens, call_policies.compact_tokens,
    call_policies.stop_tokens, call_policies.budget_tokens
qualify row_number() over (
        partition by ranked.month_end, ranked.series
        order by sum(traffic.calls) desc, min((traffic.model, traffic.policy_version)) asc
    ) = 1
order by ranked.month_end, ranked.series
