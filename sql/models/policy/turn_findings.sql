-- Each finding once for its turn, however often the turn was tried.
-- grain: stream_id, turn_order, finding
-- refresh: conversation

with found as (
    select * from sending_findings
    union all
    select * from compaction_findings
    union all
    select * from doubled_streams
)

select
    stream_id,
    day,
    workload,
    team,
    conversation_ref,
    stream,
    turn_order,
    model,
    policy_version,
    finding,
    tokens,
    threshold_tokens,
    basis,
    case finding
        -- One oversized request is one thing to put right, not two.
        when 'no_headroom' then not bool_or(finding = 'sent_above_stop') over (partition by stream_id, turn_order)
        else finding in ('sent_above_stop', 'continued_after_failure', 'unapproved_model', 'state_carried_twice')
    end as is_serious
from found
qualify row_number() over (
        partition by stream_id, turn_order, finding order by tokens desc, day asc, model asc, policy_version asc
    ) = 1
