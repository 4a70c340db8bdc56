-- The turn at which a stream's input has, for the third time running, grown as if its state were carried twice.
-- store: inline

with suspects as (
    select
        call_id,
        stream_id,
        turn_order,
        previous_turn,
        input_tokens,
        previous_input_tokens,
        previous_context_tokens,
        sent_estimate_tokens,
        -- The history was added again: the growth beyond the last reply and the new message is about its size.
        coalesce(case
            when new_tokens_estimated is not null
                then 5 * (input_tokens - previous_context_tokens - new_tokens_estimated)
                    >= 4 * greatest(500, previous_context_tokens - coalesce(fixed_tokens_estimated, 0))
            else 10 * input_tokens between 19 * previous_context_tokens and 23 * previous_context_tokens
        end, false) as has_doubled
    from turn_sequence
    where
        is_last_attempt
        and (
            5 * input_tokens >= 6 * sent_estimate_tokens
            or 10 * input_tokens >= 19 * previous_context_tokens
            or input_tokens - previous_context_tokens - new_tokens_estimated >= 400
        )
),

steps as (
    select
        *,
        case
            when lag(turn_order) over stream_order = previous_turn then lag(sent_estimate_tokens) over stream_order
        end as previous_estimate_tokens
    from suspects
    window stream_order as (partition by stream_id order by turn_order, input_tokens)
),

-- Or the provider adds history that the count lacks. A tokenizer's bias would keep the ratio of actual to estimate,
-- an uncounted tool would not grow, and carried reasoning would be within the last output.
signs as (
    select *
    from steps
    where
        has_doubled
        or (
            sent_estimate_tokens - previous_estimate_tokens >= 100
            and input_tokens - previous_input_tokens
            >= (sent_estimate_tokens - previous_estimate_tokens)
            * greatest(1.75, 1.15 * previous_input_tokens / nullif(previous_estimate_tokens, 0))
            and 4 * (input_tokens - previous_context_tokens) >= 3 * (sent_estimate_tokens - previous_estimate_tokens)
        )
),

runs as (
    select
        call_id,
        stream_id,
        turn_order
    from signs
    window stream_order as (partition by stream_id order by turn_order, input_tokens)
    qualify
        previous_turn = lag(turn_order) over stream_order
        and lag(previous_turn) over stream_order = lag(turn_order, 2) over stream_order
)

select
    calls.stream_id,
    calls.day,
    calls.workload,
    calls.team,
    calls.conversation_ref,
    calls.stream,
    runs.turn_order,
    calls.model,
    calls.policy_version,
    'state_carried_twice' as finding,
    calls.input_tokens as tokens,
    cast(null as bigint) as threshold_tokens,
    'inferred' as basis
from runs
inner join priced_calls as calls on runs.call_id = calls.call_id
qualify row_number() over (partition by runs.stream_id order by runs.turn_order, runs.call_id) = 1
