-- One row per turn and way in which it broke its policy. Public.
-- One that was pruned keeps its figures, but not its conversation or turn.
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
union all
select
    day,
    workload,
    team,
    null as conversation_ref,
    null as stream,
    null as turn_number,
    model,
    policy_version,
    finding,
    is_serious,
    tokens,
    threshold_tokens,
    basis
from pruned_findings
