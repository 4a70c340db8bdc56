-- The five conversations with the largest error in the incident's direction, each by its worst call.

with affected as (
    select
        coalesce(estimate_errors.conversation_ref, estimate_errors.call_id) as reference,
        estimate_errors.turn_number,
        estimate_errors.estimated_tokens,
        estimate_errors.actual_tokens,
        case when incident.direction = 'over' then 1 else -1 end * estimate_errors.error_tokens as miss_tokens
    from estimate_errors
    inner join incident
        on estimate_errors.workload = incident.workload
        and estimate_errors.model = incident.model
        and estimate_errors.estimator = incident.estimator
    where estimate_errors.day between incident.onset_day and incident.last_breach_day
)

select
    reference,
    turn_number,
    estimated_tokens,
    actual_tokens
from affected
qualify row_number() over (partition by reference order by miss_tokens desc, turn_number asc) = 1
order by miss_tokens desc, reference asc
limit 5
