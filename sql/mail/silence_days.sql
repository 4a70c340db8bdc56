-- Calls on the five days before the silence and on its first three, and on the day that ended it.

with days as (
    select
        incident.workload,
        incident.onset_day + cast(offsets.days as integer) as day
    from incident
    cross join range(-5, 3) as offsets (days)
    where incident.onset_day + cast(offsets.days as integer) <= incident.last_day
    union distinct
    select
        workload,
        resolved_on as day
    from incident
    where resolved_on is not null
)

select
    days.day,
    cast(coalesce(sum(daily_spend.calls), 0) as bigint) as calls
from days
left join daily_spend on days.workload = daily_spend.workload and days.day = daily_spend.day
group by days.day
order by days.day
