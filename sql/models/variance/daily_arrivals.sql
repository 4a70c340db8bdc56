-- How many conversations had a paired call each day, by the day on which they last had one within a week.
-- refresh: day

select
    workload,
    model,
    estimator,
    day,
    case when previous_day > day - 7 then previous_day end as previous_day,
    count(*) as units
from conversation_errors
group by all
