-- Each day's calls that logged an error class. Public.
-- refresh: day

select
    day,
    workload,
    team,
    model,
    error_class,
    count(*) as calls
from priced_calls
where error_class <> 'none'
group by day, workload, team, model, error_class
