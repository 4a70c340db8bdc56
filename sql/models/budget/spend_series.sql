-- The spend of each part and each whole that is forecast, day by day from its first priced one, quiet days included.
-- `ordinary_cost` is what a forecast learns from: a one-off spike has been spent, but is not expected again.
-- store: view

with members as (
    select distinct
        is_past,
        month,
        workload,
        team,
        unnest([part_id, whole_id]) as series_id
    from forecast_parts
),

span_days as (
    select
        *,
        cast(unnest(generate_series(first_day, last_day, interval 1 day)) as date) as day
    from forecast_spans
),

days as (
    select
        span_days.is_past,
        span_days.month,
        members.series_id,
        span_days.day,
        sum(daily_spend.cost) as cost,
        sum(if(spike_days.day is null, 0, cast(daily_spend.cost * spike_days.excess_share as decimal(38, 18))))
            as one_off_cost
    from span_days
    inner join daily_spend on span_days.day = daily_spend.day
    inner join members
        on span_days.is_past = members.is_past and span_days.month = members.month
        and daily_spend.workload is not distinct from members.workload
        and daily_spend.team is not distinct from members.team
    left join spike_days
        on daily_spend.workload = spike_days.name and daily_spend.day = spike_days.day and spike_days.is_one_off
    where daily_spend.cost is not null
    group by all
),

-- Each day with spend stands for itself and for the quiet days up to the next.
filled as (
    select
        days.*,
        forecast_spans.* exclude (is_past, month),  -- noqa: RF02
        coalesce(
            lead(days.day) over (partition by days.is_past, days.month, days.series_id order by days.day),
            forecast_spans.last_day + 1
        ) - days.day as days_to_next
    from days
    inner join forecast_spans on days.is_past = forecast_spans.is_past and days.month = forecast_spans.month
),

calendar as (
    select
        *,
        cast(unnest(range(days_to_next)) as integer) as quiet_days
    from filled
)

select
    is_past,
    month,
    series_id,
    day + quiet_days as day,
    if(quiet_days = 0, cost, 0) as cost,
    if(quiet_days = 0, cast(cost - one_off_cost as double), 0) as ordinary_cost,
    if(quiet_days = 0, one_off_cost, 0) as one_off_cost,
    day + quiet_days - first_day + 1 as ledger_days,
    day + quiet_days between made_from and made_until as is_forecast
from calendar
