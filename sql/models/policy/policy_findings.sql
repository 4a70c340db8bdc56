-- One row per turn and way in which it broke its policy. Public.
-- store: view

select
    day,
    workload,
    team,
    conversation_ref,
    stream,
    nullif(turn_order, -1) as turn_number,
    model,
    policy_version,
    finding,
    is_serious,
    tokens,
    threshold_tokens,
    basis
from turn_findings
