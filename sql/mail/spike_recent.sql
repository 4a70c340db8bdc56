-- The workload's spend in the two weeks before a spike, and for up to a week after its onset.

with days as (
    select
        incident.workload,
        incident.currency,
        incident.onset_day + cast(offsets.days as integer) as day
    from incident
    cross join spend_calendar
    cross join range(-14, 8) as offsets (days)
    where day <= least(incident.last_day, spend_calendar.last_day)
)

select
    days.day,
    days.currency,
    coalesce(owner_days.calls, 0) as calls,
    if(owner_days.day is null, 0, owner_days.cost) as cost
from days
left join owner_days on owner_days.scope = 'workload' and days.workload = owner_days.name and days.day = owner_days.day
order by days.day
