-- What the workload did in the week before it fell silent, or since its first call in that week.

select
    incident.onset_day - min(daily_spend.day) as days,
    cast(sum(daily_spend.calls) as bigint) as calls,
    sum(daily_spend.cost) as cost,
    cast(sum(daily_spend.unpriced_tokens) as bigint) as unpriced_tokens
from daily_spend
inner join incident on daily_spend.workload = incident.workload
where daily_spend.day between incident.onset_day - 7 and incident.onset_day - 1
group by incident.onset_day
