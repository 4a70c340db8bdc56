-- The last eight buckets of the incident's workload, model and estimator.

select
    variance_buckets.last_day,
    variance_buckets.calls,
    variance_buckets.bias,
    variance_buckets.bias_low,
    variance_buckets.bias_high,
    variance_buckets.baseline,
    variance_buckets.tolerance,
    variance_buckets.verdict
from variance_buckets
inner join incident
    on variance_buckets.workload = incident.workload
    and variance_buckets.model = incident.model
    and variance_buckets.estimator = incident.estimator
where variance_buckets.last_day <= incident.last_day
qualify row_number() over (order by variance_buckets.last_day desc) <= 8
order by variance_buckets.last_day
