-- Every closing, with what it signed and whether it was reopened. Public.
-- grain: closing_id
-- noqa: disable=AM04

with signed as (
    select
        closings.closing_id,
        sum(closed_amounts.cost) filter (where closed_amounts.month = closings.month) as cost,
        sum(closed_amounts.cost) filter (where closed_amounts.month <> closings.month) as restated_cost
    from closings
    left join closed_amounts on closings.closing_id = closed_amounts.closing_id
    group by closings.closing_id
)

select
    closings.* exclude (figures, page),  -- noqa: RF02
    signed.cost,
    signed.restated_cost
from closings
inner join signed on closings.closing_id = signed.closing_id
