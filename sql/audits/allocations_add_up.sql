-- Allocation moves a call's tokens and money between parts; it never creates or loses any.
-- severity: block

select
    call_id,
    input_tokens - (fixed_tokens + history_tokens + unattributed_tokens + new_tokens) as unallocated_tokens,
    call_cost - (fixed_cost + history_cost + unattributed_cost + new_cost + output_cost) as unallocated_cost
from turn_allocations
where
    input_tokens is distinct from fixed_tokens + history_tokens + unattributed_tokens + new_tokens
    or call_cost is distinct from fixed_cost + history_cost + unattributed_cost + new_cost + output_cost
    or new_tokens < 0
