-- The parts whose forecasts each forecast sums. A part is one team's share of one workload.
-- `series` is 'spend' for all of an owner's, and 'budget' for what its budget covers.
-- Only stated budgets have past forecasts, which their incidents rest on.
-- Owners with the same parts have the same `whole_id`, which for a single part is its `part_id`, so that each series of
-- days is worked through once.
-- store: view
-- noqa: disable=LT09

with owners as (
    select distinct
        workload,
        team
    from daily_spend
),

parts as (
    select
        forecast_spans.is_past, forecast_spans.month, 'spend' as series,
        unnest(['total', 'team', 'workload']) as scope, unnest([null, owners.team, owners.workload]) as name,
        owners.workload, owners.team
    from forecast_spans
    cross join owners
    where not forecast_spans.is_past
    union all
    select
        forecast_spans.is_past, forecast_spans.month, 'budget' as series, budget_cover.scope, budget_cover.name,
        budget_cover.workload, budget_cover.team
    from forecast_spans
    inner join budget_cover on forecast_spans.month = budget_cover.month
    where budget_cover.is_stated or not forecast_spans.is_past
)

select
    *,
    md5_number_lower(concat(workload, chr(31), team)) as part_id,
    bit_xor(part_id) over (partition by is_past, month, series, scope, name) as whole_id
from parts
