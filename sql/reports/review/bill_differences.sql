-- Each month's twelve largest differences from the bill, by model, cause and reason.

select
    last_day(day) as month_end,
    provider,
    model,
    cause,
    reason,
    is_gap(cause, reason) as is_gap,
    -- The days that matter, without those that add a stray call.
    min(first_day) filter (where is_material) as first_day,
    max(day) filter (where is_material) as last_day,
    sum(amount) as amount,
    count(*) over (partition by month_end) as all_differences,
    row_number() over (
        partition by month_end order by abs(sum(amount)) desc, provider asc, model asc, cause asc, reason asc
    ) as place
from (
    select
        *,
        20 * abs(amount) >= max(abs(amount)) over (partition by last_day(day), provider, model, cause, reason)
            as is_material
    from bill_causes
) as causes
where cause <> 'rounding'
group by month_end, provider, model, cause, reason
having sum(amount) <> 0
qualify place <= 12
order by month_end, place
