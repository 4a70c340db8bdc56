-- A stand-in for an unlogged fixed prompt: the 5th percentile of opening prompts, cut to two significant digits.
-- grain: workload, model, month

with openings as (
    select
        call_traffic.workload,
        call_traffic.model,
        call_traffic.month,
        turn_sequence.input_tokens
    from turn_sequence
    inner join call_traffic on turn_sequence.traffic_id = call_traffic.traffic_id
    where turn_sequence.position = 1 and turn_sequence.turn_order in (0, 1) and turn_sequence.retry_count = 0
),

fifth_percentile as (
    select
        workload,
        model,
        month,
        cast(input_tokens as varchar) as digits
    from openings
    qualify
        row_number() over (partition by workload, model, month order by input_tokens)
        = (count(*) over (partition by workload, model, month) + 19) // 20
)

select
    workload,
    model,
    month,
    cast(rpad(left(learned.digits, 2), cast(length(learned.digits) as integer), '0') as bigint) as fixed_tokens
from fifth_percentile as learned
anti join pruned_fixed using (workload, model, month)

union all

select
    workload,
    model,
    month,
    fixed_tokens
from pruned_fixed
