-- One incident for each run of a workload's spikes. A weekend does not end it; three days without one do.
-- store: scratch

with marked as (
    select
        *,
        coalesce(day - lag(day) over (partition by name order by day) > 3, true) as is_first
    from spike_days
),

numbered as (
    select
        *,
        count(*) filter (where is_first) over (partition by name order by day) as episode
    from marked
)

select
    numbered.name as workload,
    min(numbered.day) as onset_day,
    min(numbered.day) as opened_on,
    if(max(numbered.day) + 4 <= spend_calendar.last_day, max(numbered.day) + 4, null) as resolved_on,
    arg_min(numbered.cost - numbered.usual_cost, numbered.day) as amount,
    settings.currency
from numbered
cross join spend_calendar
cross join settings
group by numbered.name, numbered.episode, spend_calendar.last_day, settings.currency
