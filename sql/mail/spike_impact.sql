-- A spike's days against the usual, and its calls against those of the same weekdays in the four weeks before.

with spikes as (
    select spike_days.*
    from spike_days
    inner join incident
        on spike_days.name = incident.workload and spike_days.day between incident.onset_day and incident.last_day
        and (incident.resolved_on is null or spike_days.day < incident.resolved_on)
),

calls as (
    select
        sum(owner_days.calls) filter (where owner_days.day = spikes.day) as calls,
        sum(owner_days.calls) filter (where owner_days.day < spikes.day)
        / count(*) filter (where owner_days.day < spikes.day) * count(distinct spikes.day) as usual_calls
    from spikes
    inner join owner_days
        on owner_days.scope = 'workload' and spikes.name = owner_days.name
        and spikes.day - owner_days.day in (0, 7, 14, 21, 28)
)

select
    count(*) as days,
    sum(spikes.cost) as cost,
    sum(spikes.usual_cost) as usual_cost,
    cast(any_value(calls.calls) as bigint) as calls,
    any_value(calls.usual_calls) as usual_calls
from spikes
cross join calls
