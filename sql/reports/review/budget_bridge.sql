-- Each month's drivers, with the spend at the two ends of its bridge.
-- owners: filtered
-- noqa: disable=RF02, ST09

with ends as (
    select
        bridge_periods.month,
        -- No calls cost nothing, but calls with no rate cost what is not known.
        if(bool_or(owner_days.day < month), sum(owner_days.cost) filter (where owner_days.day < month), 0)
            as previous_cost,
        if(bool_or(owner_days.day >= month), sum(owner_days.cost) filter (where owner_days.day >= month), 0) as cost,
        if(bridge_periods.is_whole, null, bridge_periods.last_day) as through_day,
        bridge_periods.is_previous_partial,
        -- Logs that stop in the morning set part of a day against a whole one. Those with dates only stop at 00:00.
        any_value((
            select strftime(clock.data_ends_at, '%H:%M') as time_of_day from clock
            where cast(clock.data_ends_at as date) = bridge_periods.last_day and time_of_day between '00:01' and '11:59'
        )) as stops_at
    from bridge_periods
    inner join owner_days
        on owner_days.day between bridge_periods.previous_month and bridge_periods.last_day
        and (owner_days.day <= bridge_periods.previous_last_day or owner_days.day >= bridge_periods.month)
    where in_months(bridge_periods.month) and is_page_owner(owner_days.scope, owner_days.name)
    group by bridge_periods.month, through_day, bridge_periods.is_previous_partial
)

select
    last_day(ends.month) as month_end,
    owner_bridges.driver,
    sum(owner_bridges.amount) as amount,
    ends.previous_cost,
    ends.cost,
    ends.through_day,
    ends.is_previous_partial,
    ends.stops_at
from ends
inner join owner_bridges on ends.month = owner_bridges.month
where
    is_page_owner(owner_bridges.scope, owner_bridges.name)
    or (is_page_owner('total', null) and owner_bridges.scope = 'workload')
group by
    month_end, owner_bridges.position, owner_bridges.driver, ends.previous_cost, ends.cost, ends.through_day,
    ends.is_previous_partial, ends.stops_at
order by month_end, owner_bridges.position
