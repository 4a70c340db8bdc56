-- The few facts whose log said something that has no column, with their notes taken apart.
-- store: scratch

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
    nullif(split_part(notes, '|', 1), '') as gaps,
    try_cast(split_part(notes, '|', 2) as decimal(28, 18)) as claimed_cost,
    nullif(split_part(notes, '|', 3), '') as trace_ref,
    try_cast(split_part(notes, '|', 4) as ubigint) as span_key,
    nullif(split_part(notes, '|', 5), '') as revision,
    nullif(split_part(notes, '|', 6), '') as previous_id,
    nullif(split_part(notes, '|', 7), '') as other_id,
    nullif(split_part(notes, '|', 8), '') as caller_id
from whole_facts
where notes is not null
