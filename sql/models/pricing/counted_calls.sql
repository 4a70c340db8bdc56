-- Each call with a 1 in every count that it belongs to, ready to be summed.
-- store: inline

select
    *,
    1 as calls,
    cast(not has_actual as integer) as calls_without_usage,
    cast(has_actual and (input_tokens is null or output_tokens is null) as integer) as calls_missing_a_count,
    cast(not has_actual and coalesce(error_class, 'none') = 'none' as integer) as estimates_without_actual,
    cast(has_actual and input_tokens_estimated is null and call_kind = 'turn' as integer) as actuals_without_estimate,
    cast(is_matched_by_size as integer) as calls_matched_by_size,
    cast(has_conflicting_copies as integer) as calls_with_conflicting_copies
from priced_calls
