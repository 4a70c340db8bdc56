-- Why the chargeback cannot be written. No rows means that it can.

with problems as (
    select
        shared_costs.for_month as month,
        shared_costs.name,
        shared_costs.spread_by,
        case
            when count(owner_months.month) = 0 then 'no_calls'
            when shared_costs.spread_by = 'cost' and sum(owner_months.unpriced_tokens) > 0 then 'unpriced'
            when
                (shared_costs.for_month, shared_costs.spread_by) not in (
                    select (spread_keys.for_month, spread_keys.spread_by) from spread_keys
                )
                then 'empty_key'
        end as problem
    from shared_costs
    left join owner_months on shared_costs.for_month = owner_months.month
    where shared_costs.held_because is null
    group by shared_costs.for_month, shared_costs.name, shared_costs.spread_by
    union all
    select
        closings.month,
        closings.currency as name,
        null as spread_by,
        'other_currency' as problem
    from closings
    cross join settings
    where closings.reopened_at is null and closings.currency <> settings.currency and is_exported(closings.month)
)

select
    strftime(month, '%Y-%m') as month,
    name,
    spread_by,
    problem
from problems
where problem is not null
order by all
