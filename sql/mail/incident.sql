-- The incident that the other queries of this folder describe, with the last day that its evidence covers.

create or replace temp table incident as
with given as (
    select
        cast(getvariable('incident')['workload'] as varchar) as workload,
        cast(getvariable('incident')['team'] as varchar) as team,
        case when workload is not null then 'workload' when team is not null then 'team' else 'total' end as scope,
        cast(getvariable('incident')['provider'] as varchar) as provider,
        cast(getvariable('incident')['currency'] as varchar) as currency,
        cast(getvariable('incident')['model'] as varchar) as model,
        cast(getvariable('incident')['estimator'] as varchar) as estimator,
        cast(getvariable('incident')['direction'] as varchar) as direction,
        cast(getvariable('incident')['shape'] as varchar) as shape,
        cast(getvariable('incident')['bias'] as double) > 0 as is_over,
        cast(getvariable('incident')['onset_day'] as date) as onset_day,
        cast(getvariable('incident')['opened_on'] as date) as opened_on,
        cast(getvariable('incident')['resolved_on'] as date) as resolved_on,
        coalesce(resolved_on, cast(getvariable('incident')['today'] as date)) as last_day
)

select
    given.*,
    coalesce((
        select max(variance_buckets.last_day)
        from variance_buckets
        where
            variance_buckets.workload = given.workload
            and variance_buckets.model = given.model
            and variance_buckets.estimator = given.estimator
            and variance_buckets.verdict = given.direction
            and variance_buckets.last_day between given.opened_on and given.last_day
    ), given.opened_on) as last_breach_day
from given
