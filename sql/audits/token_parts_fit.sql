-- No call has parts larger than their whole, or a negative cost.
-- severity: block

select
    call_id,
    uncached_tokens,
    output_tokens - reasoning_tokens as plain_output_tokens,
    cost
from priced_calls
where uncached_tokens < 0 or reasoning_tokens > output_tokens or cost < 0
