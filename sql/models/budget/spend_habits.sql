-- What each series had shown of its habits by the end of each day on which a forecast is made.
-- `next_week` is the spend expected on each of the next seven days. Floats will do: all of this is a model.
-- store: view

with by_day as (
    select
        *,
        sum(if(day >= month, cost, 0)) over in_time as spent,
        lead(cost, 1, 0) over in_time as spent_next_day,
        row_number() over in_time as days_seen,
        sum(sign(ordinary_cost)) over in_time as busy_days,
        max(one_off_cost) over in_time as largest_spike,
        (
            ordinary_cost + lag(ordinary_cost, 7, 0) over in_time + lag(ordinary_cost, 14, 0) over in_time
            + lag(ordinary_cost, 21, 0) over in_time
        ) / least(4, (days_seen + 6) // 7) as usual,
        -- A week's lag takes the weekday pattern out.
        ordinary_cost - lag(ordinary_cost, 7) over in_time as change
    from spend_series
    window in_time as (partition by is_past, month, series_id order by day)
),

by_week as (
    select
        * exclude (cost, one_off_cost, ordinary_cost, usual, change),
        list(usual) over last_week as usuals,
        list(ordinary_cost - usual) over last_week as excesses,
        if(days_seen >= 14, sum(change) over last_week, null) as weekly_change,
        if(days_seen >= 11, var_samp(change) over four_weeks / 2, var_samp(ordinary_cost) over four_weeks)
        * 7 as noise_variance
    from by_day
    window
        last_week as (partition by is_past, month, series_id order by day rows 6 preceding),
        four_weeks as (partition by is_past, month, series_id order by day rows 27 preceding)
),

drifts as (
    select
        *,
        -- How far whole weeks move, beyond what their days' noise explains.
        greatest(0, coalesce(avg(weekly_change ** 2) over three_weeks, 0) - 2 * noise_variance) as drift_variance
    from by_week
    window three_weeks as (partition by is_past, month, series_id order by day rows 20 preceding)
    qualify is_forecast
),

levels as (
    select
        *,
        -- The last week against the usual one. Without its highest and lowest day, a spike or a holiday is no trend.
        list_sum(usuals) as usual_week,
        list_max(excesses) as highest,
        list_min(excesses) as lowest,
        usual_week - usuals[list_position(excesses, highest)] - usuals[list_position(excesses, lowest)] as usual_middle,
        if(usual_middle > 0.3 * usual_week, (list_sum(excesses) - highest - lowest) / usual_middle, 0) as shift,
        -- A shift is believed as far as it stands out from the noise.
        (shift * usual_week) ** 2 as shift_variance,
        if(shift_variance > 0, shift * shift_variance / (shift_variance + noise_variance), 0) as believed_shift,
        -- Two days of spend are no habit, so the days before the first count as quiet ones.
        if(busy_days >= 3, 1, least(1, greatest(days_seen, 7) / least(ledger_days, 28))) as weight,
        if(busy_days >= 3, usual_week / len(usuals), 0) as unseen_day
    from drifts
)

select
    is_past,
    month,
    series_id,
    day,
    days_seen,
    spent,
    spent_next_day,
    largest_spike,
    list_transform(
        repeat([unseen_day], 7 - len(usuals)) || usuals,
        lambda amount: cast(amount * weight * greatest(0, 1 + believed_shift) as decimal(38, 6))
    ) as next_week,
    noise_variance,
    -- A few calm weeks do not prove that the level stays.
    drift_variance + (0.025 * usual_week) ** 2 as drift_variance
from levels
