-- Each month's spend against its budget, for the total, each team and each workload, at `as_of`. Public.
-- store: view
-- noqa: disable=LT09, RF02, ST09

with present as (
    select
        spend_calendar.first_day,
        data_end.last_whole_day,
        least(clock.as_of_day, spend_calendar.last_day) as today
    from clock
    left join spend_calendar on true
    left join data_end on true
),

spend as (
    select
        cast(date_trunc('month', owner_days.day) as date) as month,
        owner_days.scope,
        owner_days.name,
        sum(owner_days.cost) as cost,
        cast(sum(owner_days.unpriced_tokens) as bigint) as unpriced_tokens
    from owner_days
    inner join present on owner_days.day <= present.today
    group by all
),

covered as (
    select
        budget_days.month,
        budget_days.scope,
        budget_days.name,
        sum(budget_days.cost) as cost
    from budget_days
    inner join present on budget_days.day <= present.today
    group by all
),

days_ahead as (
    select spend_forecasts.*, budget_amounts.budget
    from spend_forecasts
    left join budget_amounts
        on spend_forecasts.month = budget_amounts.month and spend_forecasts.scope = budget_amounts.scope
        and spend_forecasts.name is not distinct from budget_amounts.name
    where not spend_forecasts.is_past
),

outlook as (
    select
        month,
        scope,
        name,
        max(forecast) filter (where series = 'spend') as spend_forecast,
        max(forecast_low) filter (where series = 'spend' and day = last_day(month)) as spend_forecast_low,
        max(forecast_high) filter (where series = 'spend') as spend_forecast_high,
        max(forecast) filter (where series = 'budget') as forecast,
        max(forecast_low) filter (where series = 'budget' and day = last_day(month)) as forecast_low,
        max(forecast_high) filter (where series = 'budget') as forecast_high,
        min(day) filter (where series = 'budget' and forecast > budget) as runs_out_on
    from days_ahead
    group by month, scope, name
),

owners as (
    select month, scope, name from spend
    union
    select month, scope, name from budget_amounts
),

joined as (
    select
        owners.*,
        coalesce(owners.month <= present.today and last_day(owners.month) >= present.first_day, false) as has_data,
        if(has_data, greatest(present.first_day, owners.month), null) as from_day,
        if(has_data, least(present.today, last_day(owners.month)), null) as through_day,
        coalesce(through_day = last_day(owners.month) and through_day <= present.last_whole_day, false) as is_whole,
        -- Calls with no rate at all have an unknown cost. No calls cost nothing.
        if(has_data and spend.month is null, 0, spend.cost) as spend,
        spend.unpriced_tokens,
        budget_amounts.budget,
        budget_amounts.budget_source,
        budget_amounts.is_known,
        if(has_data and budget_amounts.is_known and covered.month is null, 0, covered.cost) as actual,
        -- A budget with no calls in the weeks that a forecast learns from has nothing to come.
        covered.month is null and outlook.forecast is null and present.today - present.first_day >= 7 as is_idle,
        outlook.* exclude (month, scope, name),
        budget_overdrafts.day as ran_out_on
    from owners
    cross join present
    left join spend
        on owners.month = spend.month and owners.scope = spend.scope and owners.name is not distinct from spend.name
    left join budget_amounts
        on owners.month = budget_amounts.month and owners.scope = budget_amounts.scope
        and owners.name is not distinct from budget_amounts.name
    left join covered
        on owners.month = covered.month and owners.scope = covered.scope
        and owners.name is not distinct from covered.name
    left join outlook
        on owners.month = outlook.month and owners.scope = outlook.scope
        and owners.name is not distinct from outlook.name and (spend.month is null or spend.cost is not null)
    left join budget_overdrafts
        on owners.month = budget_overdrafts.month and owners.scope = budget_overdrafts.scope
        and owners.name is not distinct from budget_overdrafts.name and budget_overdrafts.day <= present.today
)

select
    month,
    scope,
    name,
    case
        when budget is null then 'no_budget'
        when not has_data then 'no_data'
        when not is_known then 'unknown_name'
        when actual is null then 'unpriced'
        when actual > budget then 'over'
        when is_whole or is_idle then 'within'
        when joined.forecast is null then 'no_forecast'
        when joined.forecast > budget then 'projected_over'
        when joined.forecast_high > budget then 'at_risk'
        else 'within'
    end as status,
    budget,
    budget_source,
    actual,
    budget - actual as remaining,
    if(is_whole or is_idle, actual, joined.forecast) as forecast,
    if(is_whole or is_idle, actual, joined.forecast_low) as forecast_low,
    if(is_whole or is_idle, actual, joined.forecast_high) as forecast_high,
    coalesce(ran_out_on, if(is_whole, null, joined.runs_out_on)) as runs_out_on,
    spend - actual as unbudgeted,
    spend,
    if(is_whole, spend, joined.spend_forecast) as spend_forecast,
    if(is_whole, spend, joined.spend_forecast_low) as spend_forecast_low,
    if(is_whole, spend, joined.spend_forecast_high) as spend_forecast_high,
    coalesce(unpriced_tokens, 0) as unpriced_tokens,
    from_day,
    through_day,
    is_whole
from joined
