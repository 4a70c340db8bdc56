-- The usage that the FOCUS file leaves out, for want of a rate.

select
    day,
    team,
    workload,
    provider,
    model,
    service_tier,
    region,
    token_class,
    cast(sum(quantity) as bigint) as quantity
from daily_usage
where cost is null and is_exported(day)
group by all
order by all
