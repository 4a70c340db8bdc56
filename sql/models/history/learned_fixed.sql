-- A stand-in for an unlogged fixed prompt: the 5th percentile of opening prompts, cut to two significant digits.
-- grain: workload, model, month

with openings as (
    select
        workload,
        model,
        cast(date_trunc('month', day) as date) as month,
        input_tokens
    from sent_turns
    where turn_order in (0, 1) and retry_count = 0 and call_id in (
            select turn_sequence.call_id from turn_sequence
            where turn_sequence.position = 1
        )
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
    cast(rpad(left(digits, 2), cast(length(digits) as integer), '0') as bigint) as fixed_tokens
from fifth_percentile
anti join pruned_fixed using (workload, model, month)

union all

select
    workload,
    model,
    month,
    fixed_tokens
from pruned_fixed
