-- Each day's spend by series, beside the day's total.
-- owners: filtered

select
    ranked.month_end,
    daily_spend.day,
    ranked.series,
    sum(daily_spend.cost) as cost,
    sum(sum(daily_spend.cost)) over (partition by daily_spend.day) as day_cost
from daily_spend
inner join ranked_workloads as ranked on is_ranked(ranked, daily_spend)  -- noqa: RF02
where daily_spend.cost is not null
group by ranked.month_end, daily_spend.day, ranked.series
order by daily_spend.day, ranked.series
