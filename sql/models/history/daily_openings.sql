-- How many streams began with a prompt of each size, cut to two significant digits.
-- refresh: day

with sized as (
    select
        day,
        workload,
        model,
        cast(input_tokens as varchar) as digits
    from stream_openings
),

cut as (
    select
        day,
        workload,
        model,
        cast(rpad(left(digits, 2), cast(length(digits) as integer), '0') as bigint) as opening_tokens
    from sized
)

select
    day,
    workload,
    model,
    opening_tokens,
    count(*) as streams
from cut
group by day, workload, model, opening_tokens
