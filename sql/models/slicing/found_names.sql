-- Ties that merging found and no fact states: the conversation at the start of a chain, and matches by size.
-- refresh: conversation

with ties as (
    select
        fact_calls.fact_id,
        hash(linked_conversations.conversation_ref) as name
    from linked_conversations
    inner join fact_calls on linked_conversations.call_id = fact_calls.call_id
    where linked_conversations.conversation_ref is not null
    union all
    select
        unnest([fact_id, twin_fact_id]) as fact_id,
        hash(identity) as name
    from log_overlaps
)

select distinct
    ties.fact_id,
    fact_names.home,
    ties.name
from ties
inner join fact_names on ties.fact_id = fact_names.fact_id
