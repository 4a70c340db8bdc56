-- One incident for each stated budget that is passed, or that two days running lies well under the forecast's range.
-- It ends with its month, or before that once the whole range has been under the budget for two days.
-- store: scratch

with judged as (
    select
        budget_amounts.month,
        budget_amounts.scope,
        budget_amounts.name,
        spend_forecasts.made_on as day,
        spend_forecasts.forecast - budget_amounts.budget as excess,
        excess > 1.5 * (spend_forecasts.forecast - spend_forecasts.forecast_low) as is_above,
        spend_forecasts.forecast_high <= budget_amounts.budget as is_below
    from spend_forecasts
    inner join budget_amounts
        on spend_forecasts.month = budget_amounts.month and spend_forecasts.scope = budget_amounts.scope
        and spend_forecasts.name is not distinct from budget_amounts.name
    where
        spend_forecasts.series <> 'spend' and spend_forecasts.day = last_day(spend_forecasts.month)
        and spend_forecasts.made_on >= spend_forecasts.month
),

signals as (
    select
        month,
        scope,
        name,
        day,
        excess,
        is_above as is_open,
        'projected' as shape
    from judged
    window in_time as (partition by month, scope, name order by day)
    qualify (is_above and lag(is_above) over in_time) or (is_below and lag(is_below) over in_time)
    union all
    select
        month,
        scope,
        name,
        day,
        excess,
        true as is_open,
        'exceeded' as shape
    from budget_overdrafts
),

turns as (
    select *
    from signals
    qualify is_open <> lag(is_open, 1, false) over (partition by month, scope, name order by day, shape)
),

episodes as (
    select
        *,
        lead(day) over (partition by month, scope, name order by day) as recovered_on
    from turns
    qualify is_open
)

select
    if(episodes.scope = 'workload', episodes.name, null) as workload,
    if(episodes.scope = 'team', episodes.name, null) as team,
    last_day(episodes.month) as month_end,
    episodes.day as onset_day,
    episodes.day as opened_on,
    case
        when episodes.recovered_on is not null then episodes.recovered_on
        -- One that opens in the month's last days stays open long enough for a nightly run to email it.
        when spend_calendar.last_day > greatest(month_end, episodes.day + 2)
            then greatest(month_end, episodes.day + 2) + 1
    end as resolved_on,
    episodes.excess as amount,
    settings.currency,
    episodes.shape
from episodes
inner join budget_amounts
    on episodes.month = budget_amounts.month and episodes.scope = budget_amounts.scope
    and episodes.name is not distinct from budget_amounts.name
cross join spend_calendar
cross join settings
where budget_amounts.budget_source = 'stated'
