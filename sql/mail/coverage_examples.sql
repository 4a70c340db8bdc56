-- The five conversations with the latest unpaired calls, counted as daily_coverage counts them.

with first_attempts as (
    select
        coalesce(calls.conversation_ref, calls.call_id) as reference,
        calls.event_time,
        calls.turn_number,
        nullif(calls.input_tokens_estimated, 0) as estimated_tokens,
        nullif(calls.input_tokens, 0) as actual_tokens,
        coalesce(calls.error_class, 'none') = 'none' as was_sent
    from calls
    inner join incident on calls.workload = incident.workload and calls.model = incident.model
    where
        calls.day between incident.onset_day and incident.last_day
        and calls.retry_count = 0
        and calls.call_kind = 'turn'
)

select
    reference,
    turn_number,
    estimated_tokens,
    actual_tokens
from first_attempts
where (estimated_tokens is null) <> (actual_tokens is null) and (was_sent or actual_tokens is not null)
qualify row_number() over (partition by reference order by event_time desc, turn_number desc) = 1
order by event_time desc, reference asc
limit 5
