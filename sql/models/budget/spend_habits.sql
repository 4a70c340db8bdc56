-- What each series had shown of its habits by the end of each day, once it has seen every weekday.
-- `next_week` is the spend expected on each of the next seven days. Floats will do: all of this is a model.
-- store: view

with by_weekday as (
    select
        series,
        month,
        scope,
        name,
        day,
        cast(cost as double) as spend,
        sum(if(day >= month, cost, 0)) over in_time as spent,
        row_number() over in_time as days_seen,
        avg(spend) over (partition by series, month, scope, name, isodow(day) order by day rows 3 preceding) as usual,
        -- A week's lag takes the weekday pattern out.
        spend - lag(spend, 7) over in_time as change
    from spend_series
    window in_time as (partition by series, month, scope, name order by day)
),

by_week as (
    select
        * exclude (spend, usual, change),
        list(usual) over last_week as usuals,
        list(spend - usual) over last_week as excesses,
        if(days_seen >= 14, sum(change) over last_week, null) as weekly_change,
        if(days_seen >= 11, var_samp(change) over four_weeks / 2, var_samp(spend) over four_weeks) as daily_variance
    from by_weekday
    window
        last_week as (partition by series, month, scope, name order by day rows 6 preceding),
        four_weeks as (partition by series, month, scope, name order by day rows 27 preceding)
),

levels as (
    select
        *,
        7 * daily_variance as noise_variance,
        -- How far whole weeks move, beyond what their days' noise explains.
        greatest(0, coalesce(avg(weekly_change ** 2) over three_weeks, 0) - 2 * noise_variance) as drift_variance,
        -- The last week against the usual one. Without its highest and lowest day, a spike or a holiday is no trend.
        list_sum(usuals) as usual_week,
        usual_week - usuals[list_position(excesses, list_max(excesses))]
        - usuals[list_position(excesses, list_min(excesses))] as usual_middle,
        if(
            usual_middle > 0.3 * usual_week,
            (list_sum(excesses) - list_max(excesses) - list_min(excesses)) / usual_middle, 0
        ) as shift
    from by_week
    window three_weeks as (partition by series, month, scope, name order by day rows 20 preceding)
),

believed as (
    select
        *,
        -- A shift is believed as far as it stands out from the noise.
        (shift * usual_week) ** 2 as shift_variance,
        if(shift_variance > 0, shift * shift_variance / (shift_variance + noise_variance), 0) as believed_shift
    from levels
    where days_seen >= 7 and day >= month - 1
)

select
    series,
    month,
    scope,
    name,
    day,
    spent,
    list_transform(usuals, lambda amount: amount * greatest(0, 1 + believed_shift)) as next_week,
    noise_variance,
    -- A few calm weeks do not prove that the level stays.
    drift_variance + (0.025 * usual_week) ** 2 as drift_variance
from believed
