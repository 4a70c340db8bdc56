-- Where each turn call's input and cost went. An internal allocation, not a billing field. Public.
-- store: view

select
    cast(call_id as varchar) as call_id,
    day,
    workload,
    conversation_ref,
    stream,
    turn_number,
    model,
    age_seconds,
    basis,
    fixed_source,
    input_tokens,
    fixed_tokens,
    history_tokens,
    unattributed_tokens,
    new_tokens,
    attachment_tokens,
    tool_result_tokens,
    fixed_cost,
    history_cost,
    unattributed_cost,
    new_cost,
    attachment_cost,
    tool_result_cost,
    output_cost,
    cache_miss_tokens,
    cache_miss_cost,
    cache_miss_cause,
    unpriced_tokens
from turn_allocations
