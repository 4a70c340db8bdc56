-- What each owner is charged. Every amount is rounded down to a unit, and the units left over go to the largest
-- remainders, then by name. So spend, restatements and each shared cost add up to their own rounded totals.
-- grain: month, team, workload, charge, name, for_month, note

with own as (
    select
        *,
        month as for_month,
        'direct' as charge
    from owner_months
    union all by name
    select
        booked_in as month,
        restatements.month as for_month,
        'restatement' as charge,
        team,
        workload,
        cast(sum(calls) as bigint) as calls,
        cast(sum(tokens) as bigint) as tokens,
        cast(sum(unpriced_tokens) as bigint) as unpriced_tokens,
        sum(amount) as cost
    from restatements
    group by booked_in, restatements.month, team, workload
),

own_rounded as (
    select
        *,
        cast(floor(in_units(cost)) as hugeint) as whole_units,
        to_units(sum(cost) over pool) - sum(whole_units) over pool as spare_units,
        row_number() over (
            pool order by in_units(cost) - whole_units desc nulls last, workload asc, team asc, for_month asc
        ) as place
    from own
    where is_exported(month)
    window pool as (partition by month, charge)
),

-- A credit is spread by its size, so that it mirrors a cost of the same amount.
shares as (
    select
        shared_costs.*,
        spread_keys.team,
        spread_keys.workload,
        spread_keys.weight / spread_keys.total_weight as share,
        abs(shared_costs.units) * spread_keys.weight // spread_keys.total_weight as whole_units,
        abs(shared_costs.units) * spread_keys.weight % spread_keys.total_weight as remainder
    from shared_costs
    inner join spread_keys using (for_month, spread_by)
    where shared_costs.held_because is null
),

shares_rounded as (
    select
        *,
        abs(units) - sum(whole_units) over pool as spare_units,
        row_number() over (pool order by remainder desc, workload asc, team asc) as place
    from shares
    window pool as (partition by month, for_month, charge, name)
),

charges as (
    select
        * exclude (cost, whole_units, spare_units, place),
        from_units(whole_units + if(place <= spare_units, 1, 0)) as amount,
        'measured' as basis,
        case
            when unpriced_tokens > 0 then 'leaves out the unpriced tokens'
            when cost is null then 'the cost is unknown'
        end as note
    from own_rounded
    union all by name
    select
        * exclude (units, held_because, whole_units, remainder, spare_units, place),
        from_units(sign(shares_rounded.units) * (whole_units + if(place <= spare_units, 1, 0))) as amount,
        'modelled' as basis,
        if(month = for_month, null, 'the change since its month was closed') as note
    from shares_rounded
    union all by name
    select
        month,
        for_month,
        'unallocated' as charge,
        name,
        from_units(units) as amount,
        'measured' as basis,
        held_because as note
    from shared_costs
    where held_because is not null
    union all by name
    select
        closed_landings.month,
        closed_charges.* exclude (closing_id)  -- noqa: RF02
    from closed_charges
    inner join closed_landings using (closing_id)
    where is_exported(closed_landings.month)
)

select
    charges.month,
    if(closings.month is null, 'provisional', 'closed') as status,
    charges.team,
    charges.workload,
    charges.charge,
    charges.name,
    charges.for_month,
    cast(charges.amount as decimal(18, 2)) as amount,
    settings.currency,
    charges.basis,
    charges.spread_by,
    round(charges.share, 6) as share,
    charges.calls,
    charges.tokens,
    charges.unpriced_tokens,
    charges.note
from charges
cross join settings
left join closings on charges.month = closings.month and closings.reopened_at is null
order by
    charges.month, charges.workload is null, charges.team, charges.workload,
    list_position(['direct', 'restatement', 'shared', 'bill'], charges.charge), charges.name, charges.for_month,
    charges.note
