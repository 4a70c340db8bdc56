-- No part of a prompt is negative, and a cache miss fits inside what was sent again.
-- severity: block

select
    call_id,
    least(fixed_tokens, history_tokens, unattributed_tokens) as smallest_part_tokens,
    cache_miss_tokens
from turn_parts
where
    least(
        fixed_tokens, history_tokens, unattributed_tokens, cache_miss_tokens, scaled_attachment_tokens,
        scaled_tool_result_tokens
    ) < 0
    or cache_miss_tokens > fixed_tokens + history_tokens + unattributed_tokens
