-- The prompt with which each stream began, where its first turn is in the ledger. Made with the calls, because
-- what is learned from all of them is needed before any one conversation's history can be split.
-- refresh: conversation

with earliest as (
    select
        fact_id,
        day,
        workload,
        model,
        input_tokens,
        turn_order,
        retry_count
    from sent_turns
    where turn_order <= 1
    qualify row_number() over (partition by stream_id order by turn_order, retry_count, event_time, call_id) = 1
)

select
    fact_id,
    day,
    workload,
    model,
    input_tokens
from earliest
where turn_order >= 0 and retry_count = 0
