-- One incident for each stated budget that is passed, or that two days running lies well under the forecast's range.
-- It ends with its month, or before that once the whole range has been under the budget for two days.
-- store: scratch
-- noqa: disable=AM07

with judged as (
    select
        past_forecasts.month,
        past_forecasts.scope,
        past_forecasts.name,
        past_forecasts.made_on as day,
        past_forecasts.forecast - budget_amounts.budget as excess,
        2 * excess > 3 * (past_forecasts.forecast - past_forecasts.forecast_low) as is_open
    from past_forecasts
    inner join budget_amounts
        on past_forecasts.month = budget_amounts.month and past_forecasts.scope = budget_amounts.scope
        and past_forecasts.name is not distinct from budget_amounts.name
    where
        past_forecasts.made_on <= (select spend_calendar.last_complete_day from spend_calendar)
        and (is_open or past_forecasts.forecast_high <= budget_amounts.budget)
),

-- Most budgets never give cause, and need not be sorted.
troubled as (
    select judged.*
    from judged
    semi join judged as alarms
        on alarms.is_open and judged.month = alarms.month and judged.scope = alarms.scope
        and judged.name is not distinct from alarms.name
),

signals as (
    select
        *,
        'projected' as shape
    from troubled
    window in_time as (partition by month, scope, name order by day)
    qualify is_open = lag(is_open) over in_time and day - 1 = lag(day) over in_time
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
