-- The costed calls, without the optional fields that no log has filled.
-- grain: call_id
-- refresh: conversation

select columns(lambda name: name not in getvariable('unlogged_fields'))  -- noqa: AL03
from costed_calls
