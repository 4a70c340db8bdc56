-- The calls left unpaired since the onset.

select
    cast(coalesce(sum(daily_coverage.estimates_without_actual), 0) as bigint) as estimates_without_actual,
    cast(coalesce(sum(daily_coverage.actuals_without_estimate), 0) as bigint) as actuals_without_estimate
from daily_coverage
inner join incident on daily_coverage.workload = incident.workload and daily_coverage.model = incident.model
where daily_coverage.day between incident.onset_day and incident.last_day
