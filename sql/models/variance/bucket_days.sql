-- The bucket of each day.
-- store: view

select
    buckets.workload,
    buckets.model,
    buckets.estimator,
    buckets.first_day + cast(offsets.days as integer) as day,
    buckets.first_day,
    buckets.last_day
from bucket_spans as buckets
cross join range(7) as offsets (days)
where offsets.days <= buckets.last_day - buckets.first_day
