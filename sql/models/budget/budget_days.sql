-- The daily spend that each budget covers, and its total in the month so far.
-- refresh: span of spend_spans

select
    spend_spans.*,
    budget_cover.scope,
    budget_cover.name,
    daily_spend.day,
    sum(daily_spend.cost) as cost,
    sum(sum(daily_spend.cost)) over (
        partition by spend_spans.month, budget_cover.scope, budget_cover.name order by daily_spend.day
    ) as spent
from spend_spans
inner join budget_cover on spend_spans.month = budget_cover.month
inner join daily_spend
    on budget_cover.workload is not distinct from daily_spend.workload
    and budget_cover.team is not distinct from daily_spend.team
    and budget_cover.month = date_trunc('month', daily_spend.day)
group by
    spend_spans.month, spend_spans.first_day, spend_spans.last_day, budget_cover.scope, budget_cover.name,
    daily_spend.day
