-- One row per day, workload and thing that the logs leave unsaid, with the calls and spend that it touches. Public.
-- store: view

select
    day,
    workload,
    gap,
    cast(sum(calls) as bigint) as calls,
    sum(cost) as cost
from stream_gaps
group by day, workload, gap
