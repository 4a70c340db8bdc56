-- No part is negative, and what is shown as a share of a part fits inside it.
-- severity: block

select
    call_id,
    least(fixed_tokens, history_tokens, unattributed_tokens, new_tokens) as smallest_part_tokens,
    least(fixed_cost, history_cost, unattributed_cost, new_cost) as smallest_part_cost
from turn_allocations
where
    least(fixed_tokens, history_tokens, unattributed_tokens, new_tokens, cache_miss_tokens) < 0
    or least(fixed_cost, history_cost, unattributed_cost, new_cost) < 0
    or coalesce(attachment_tokens, 0) + coalesce(tool_result_tokens, 0) > new_tokens
    or cache_miss_cost > fixed_cost + history_cost + unattributed_cost
