-- What the settings record of each model that a workload uses. Null is a fact that is missing. Public.
-- store: view

select
    workload,
    model,
    bool_or(has_policy) as has_policy,
    min(context_window_tokens) as context_window_tokens,
    min(max_output_tokens) as max_output_tokens,
    min(counter) as counter,
    min(state) as state
from call_policies
group by workload, model
