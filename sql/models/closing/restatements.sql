-- What has changed in closed months since they were signed, and the month that takes each change in. Public.
-- noqa: disable=AM04

with signed as (
    select
        closed_amounts.*,
        closed.month as booked_in,
        closed.is_own_currency
    from closed_amounts
    inner join closed_landings as closed on closed_amounts.closing_id = closed.closing_id
),

entries as (
    select
        monthly_amounts.*,
        closed.is_own_currency,
        1 as sign
    from monthly_amounts
    inner join closed_landings as closed on monthly_amounts.month = closed.month
    union all by name
    select
        * exclude (closing_id, booked_in),
        -1 as sign
    from signed
),

changes as (
    select
        month,
        workload,
        team,
        provider,
        model,
        cast(sum(sign * calls) as bigint) as calls,
        cast(sum(sign * tokens) as bigint) as tokens,
        cast(sum(sign * unpriced_tokens) as bigint) as unpriced_tokens,
        -- Amounts signed in another currency cannot be subtracted.
        case when bool_and(is_own_currency) then sum(sign * cost) end as amount
    from entries
    group by month, workload, team, provider, model
)

select
    landings.booked_in,
    false as is_closed,
    changes.*
from changes
inner join closed_landings as landings on changes.month = landings.month
where changes.calls <> 0 or changes.tokens <> 0 or changes.unpriced_tokens <> 0 or changes.amount <> 0
union all by name
select
    * exclude (closing_id, cost, is_own_currency),
    true as is_closed,
    case when is_own_currency then cost end as amount
from signed
where month <> booked_in
