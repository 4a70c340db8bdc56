-- Spells of sustained bias. One opens when 3 of the last 4 buckets breach one way, or one lies beyond 25%;
-- it resolves after 3 buckets in a row within 80% of the tolerance.
-- store: scratch

with judged as (
    select
        *,
        case verdict when 'over' then 1 when 'under' then -1 else 0 end as breach,
        round(abs(bias - baseline) - 0.8 * tolerance, 9) <= 0 as is_calm
    from variance_buckets
    where verdict <> 'not_enough_data'
),

signalled as (
    select
        *,
        case
            when breach = 1 and (count_if(breach = 1) over last_four >= 3 or bias_low - baseline > 0.25) then 1
            when breach = -1 and (count_if(breach = -1) over last_four >= 3 or bias_high - baseline < -0.25) then -1
            when count_if(is_calm) over (group_order rows 2 preceding) = 3 then 0
        end as signal,
        min(first_day) filter (where breach = 1) over last_four as first_over_day,
        min(first_day) filter (where breach = -1) over last_four as first_under_day
    from judged
    window
        group_order as (partition by workload, model, estimator order by first_day),
        last_four as (partition by workload, model, estimator order by first_day rows 3 preceding)
),

changes as (
    select
        workload,
        model,
        estimator,
        last_day,
        signal,
        baseline,
        case signal when 1 then first_over_day else first_under_day end as onset_day
    from signalled
    where signal is not null
    qualify signal <> coalesce(lag(signal) over (partition by workload, model, estimator order by first_day), 0)
)

select
    workload,
    model,
    estimator,
    case signal when 1 then 'over' else 'under' end as direction,
    baseline,
    -- Spells of one direction never overlap, or they could not be told apart in the next build.
    greatest(onset_day, lag(last_day) over group_changes + 1) as onset_day,
    last_day as opened_on,
    lead(last_day) over group_changes as resolved_on
from changes
window group_changes as (partition by workload, model, estimator order by last_day)
qualify signal <> 0
