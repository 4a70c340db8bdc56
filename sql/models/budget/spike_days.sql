-- Each workload's spikes. One that follows another within a week may be a new level, and is no one-off.
-- grain: name, day
-- governs: day

select
    name,
    day,
    cost,
    usual_cost,
    1 - usual_cost / cost as excess_share,
    coalesce(day - lag(day) over (partition by name order by day) > 7, true) as is_one_off
from spike_findings
where cost > 0
