-- A histogram of each day's prompt sizes by turn number and conversation age. Pruned calls are left out.
-- A size bin is 9% wider than the one before, and so is a bin of turns from the 16th on.
-- refresh: day

with binned as (
    select
        calls.day,
        calls.workload,
        calls.team,
        calls.model,
        coalesce(calls.policy_version, '') as policy_version,
        case
            when calls.turn_number >= 16 then cast(floor(8 * log2(calls.turn_number)) as bigint)
            else calls.turn_number
        end as turn_bin,
        case
            when calls.conversation_ref is null then null
            when turn_parts.age_seconds < 60 then 0
            when turn_parts.age_seconds < 300 then 1
            when turn_parts.age_seconds < 900 then 5
            when turn_parts.age_seconds < 3600 then 15
            when turn_parts.age_seconds < 14400 then 60
            when turn_parts.age_seconds < 86400 then 240
            when turn_parts.age_seconds >= 86400 then 1440
        end as from_minutes,
        cast(floor(8 * log2(calls.input_tokens + 1)) as integer) as size_bin,
        calls.turn_number,
        calls.input_tokens,
        turn_parts.reset_tokens
    from priced_calls as calls
    left join turn_parts on calls.call_id = turn_parts.call_id
    where calls.call_kind = 'turn' and calls.input_tokens is not null
)

select
    day,
    workload,
    team,
    model,
    policy_version,
    turn_bin,
    from_minutes,
    size_bin,
    min(turn_number) as first_turn,
    max(turn_number) as last_turn,
    count(*) as calls,
    cast(sum(input_tokens) as bigint) as input_tokens,
    count(reset_tokens) as context_resets
from binned
group by day, workload, team, model, policy_version, turn_bin, from_minutes, size_bin
