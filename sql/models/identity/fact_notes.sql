-- The few facts whose log said something that has no column, with their notes taken apart. Gaps, which a whole log
-- may have, are left to stream_gaps.
-- store: scratch

with noted as (
    select
        *,
        string_split(notes, '|') as parts
    from whole_facts
    where contains(notes, '|')
)

select
    fact_id,
    log_format,
    logged_at,
    request_id,
    is_provider_id,
    workload,
    conversation_ref,
    model,
    input_tokens,
    output_tokens,
    try_cast(nullif(parts[2], '') as decimal(28, 18)) as claimed_cost,
    nullif(parts[3], '') as trace_ref,
    try_cast(nullif(parts[4], '') as ubigint) as span_key,
    nullif(parts[5], '') as revision,
    nullif(parts[6], '') as previous_id,
    nullif(parts[7], '') as other_id,
    nullif(parts[8], '') as caller_id
from noted
