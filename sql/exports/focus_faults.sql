-- What is wrong with focus_rows. focus-validator multiplies nothing, so the products are checked here.
-- noqa: disable=CP02

with checks as (
    select
        'ContractedUnitPrice × PricingQuantity is not ContractedCost' as fault,
        bool_or(ContractedUnitPrice * PricingQuantity is distinct from ContractedCost) as is_found
    from focus_rows
    union all
    select
        'ListUnitPrice × PricingQuantity is not ListCost' as fault,
        bool_or(coalesce(ListUnitPrice * PricingQuantity, ContractedCost) is distinct from ListCost) as is_found
    from focus_rows
    union all
    select
        'EffectiveCost does not add up to the ledger''s spend' as fault,
        coalesce(sum(cost), 0) <> (select coalesce(sum(focus_rows.EffectiveCost), 0) from focus_rows) as is_found
    from daily_spend
    where is_exported(day)
)

select fault
from checks
where is_found
order by fault
