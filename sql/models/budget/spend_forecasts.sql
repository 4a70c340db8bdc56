-- A month's spend to date on a later `day`, as forecast `made_on` an earlier one, with an 80% range. Modelled.
-- The forecast is the sum of its parts', so that forecasts add up. Its doubt comes from the whole's own history, since
-- parts move together. The forecast at `as_of` has every day left, and a past one only the month's end.
-- store: view
-- noqa: disable=LT09

with links as (
    select distinct
        is_past, month, series, scope, name,
        unnest([part_id, whole_id]) as series_id,
        unnest([true, part_id = whole_id]) as is_part,
        unnest([part_id = whole_id, true]) as is_whole
    from forecast_parts
),

linked as (
    select
        spend_habits.*,
        links.* exclude (is_past, month, series_id),  -- noqa: RF02
        if(links.is_part, spend_habits.next_week, null) as part
    from links
    inner join spend_habits
        on links.is_past = spend_habits.is_past and links.month = spend_habits.month
        and links.series_id = spend_habits.series_id
),

summed as (
    select
        is_past, month, series, scope, name, day,
        [sum(part[1]), sum(part[2]), sum(part[3]), sum(part[4]), sum(part[5]), sum(part[6]), sum(part[7])]
            as parts_week,
        -- An unfinished day counts as a usual one, unless it has already passed that.
        sum(least(spent_next_day, part[1])) filter (where is_part) as expected_so_far,
        any_value(next_week) filter (where is_whole) as whole_week,
        any_value(spent) filter (where is_whole) as spent,
        any_value(if(is_past, 0, spent_next_day)) filter (where is_whole) as unfinished,
        any_value(largest_spike) filter (where is_whole) as largest_spike,
        any_value(noise_variance) filter (where is_whole) as noise_variance,
        any_value(drift_variance) filter (where is_whole) as drift_variance
    from linked
    group by is_past, month, series, scope, name, day
    having max(days_seen) >= 7
),

horizons as (
    select
        *,
        list_sum(parts_week) as parts_total,
        list_sum(whole_week) as whole_total,
        spent + if(is_past, 0, unfinished - expected_so_far) as base,
        last_day(month) - day as days_left,
        unnest(range(if(is_past, greatest(days_left, 1), 1), days_left + 1)) as days_ahead
    from summed
),

projected as (
    select
        *,
        days_ahead // 7 * parts_total + coalesce(list_sum(parts_week[1:days_ahead % 7]), 0) as expected,
        days_ahead // 7 * whole_total + coalesce(list_sum(whole_week[1:days_ahead % 7]), 0) as whole_expected,
        -- In weeks' worth of spend, so that a quiet weekend adds little doubt.
        if(whole_total > 0, whole_expected / whole_total, days_ahead / 7) as weeks,
        cast(
            1.4 * sqrt((noise_variance + drift_variance * weeks) * weeks * (1 + weeks / 2)) as decimal(38, 6)
        ) as margin
    from horizons
)

select
    is_past, series, month, scope, name,
    day as made_on,
    day + cast(days_ahead as integer) as day,
    base + expected as forecast,
    greatest(spent + unfinished, base + least(expected, whole_expected) - margin) as forecast_low,
    -- A spike is not expected again, but with a week to go it is not ruled out.
    base + greatest(expected, whole_expected) + margin
    + cast(largest_spike * least(1, days_ahead / 7) as decimal(38, 6)) as forecast_high
from projected
