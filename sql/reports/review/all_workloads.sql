-- Each month's 500 costliest workloads, where the charts have room for only seven.
-- owners: filtered

select
    ranked.month_end,
    ranked.workload,
    ranked.team,
    count(distinct spend.team) as teams,
    sum(spend.calls) as calls,
    sum(spend.input_tokens) as input_tokens,
    sum(spend.output_tokens) as output_tokens,
    sum(spend.cost) as cost
from daily_spend as spend
inner join ranked_workloads as ranked on is_ranked(ranked, spend)  -- noqa: RF02
where ranked.place <= 500
group by ranked.month_end, ranked.place, ranked.workload, ranked.team
order by ranked.month_end, ranked.place
