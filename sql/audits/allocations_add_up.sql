-- Allocation moves a call's tokens and money between parts; it never creates or loses any.
-- severity: block

with turn_calls as (
    select
        call_id,
        input_tokens,
        cost
    from priced_calls
    where call_kind = 'turn' and has_actual
),

allocated as (
    select
        call_id,
        fixed_tokens + history_tokens + unattributed_tokens + new_tokens as input_tokens,
        fixed_cost + history_cost + unattributed_cost + new_cost + output_cost as cost
    from turn_allocations
)

select
    coalesce(turn_calls.call_id, allocated.call_id) as call_id,
    coalesce(turn_calls.input_tokens, 0) - coalesce(allocated.input_tokens, 0) as unallocated_tokens,
    coalesce(turn_calls.cost, 0) - coalesce(allocated.cost, 0) as unallocated_cost
from turn_calls
full join allocated on turn_calls.call_id = allocated.call_id
where turn_calls.input_tokens is distinct from allocated.input_tokens or turn_calls.cost is distinct from allocated.cost
