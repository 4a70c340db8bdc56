-- The turn calls whose prompt size is known. A call with neither conversation nor turn has turn_order -1.
-- A prompt of 0 tokens is how many applications log a request that failed: it is nobody's previous turn.
-- store: inline

select
    *,
    coalesce(turn_number, -1) as turn_order
from priced_calls
where call_kind = 'turn' and input_tokens > 0
