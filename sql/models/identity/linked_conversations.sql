-- A conversation for calls that logged none: that of their chain of responses, or else of their trace.
-- store: scratch

with recursive linked as (
    select fact_id from fact_notes
    where previous_id is not null or (trace_ref is not null and log_format <> 'codex')
    union all
    select facts.fact_id from facts
    where facts.request_id in (
            select fact_notes.previous_id from fact_notes
            where fact_notes.previous_id is not null
        )
),

members as (
    select
        fact_calls.call_id,
        min(facts.request_id) filter (where facts.is_provider_id) as response_id,
        min(facts.conversation_ref) as conversation_ref,
        min(fact_notes.previous_id) as previous_id,
        min(fact_notes.trace_ref) as trace_ref
    from fact_calls
    inner join facts on fact_calls.fact_id = facts.fact_id
    left join fact_notes on fact_calls.fact_id = fact_notes.fact_id
    where fact_calls.call_id in (
            select held.call_id from fact_calls as held inner join linked on held.fact_id = linked.fact_id
        )
    group by fact_calls.call_id
),

responses as (
    select
        response_id,
        min(previous_id) as previous_id,
        min(conversation_ref) as conversation_ref
    from members
    where previous_id is not null or response_id in (select later.previous_id from members as later)
    group by response_id
),

-- A chain is named after its first response, loaded or not, until one of its responses names a conversation.
chains (response_id, conversation_ref, chain_place) as (
    select
        responses.response_id,
        coalesce(responses.conversation_ref, responses.previous_id, responses.response_id),
        1
    from responses
    anti join responses as earlier on responses.previous_id = earlier.response_id
    union all
    select
        responses.response_id,
        coalesce(responses.conversation_ref, chains.conversation_ref),
        chains.chain_place + 1
    from chains
    inner join responses on chains.response_id = responses.previous_id
),

-- A trace of one call is no conversation.
traces as (
    select
        trace_ref,
        coalesce(min(conversation_ref), case when sum(calls) > 1 then trace_ref end) as conversation_ref
    from (
        select
            trace_ref,
            conversation_ref,
            1 as calls
        from members
        union all
        select
            trace_ref,
            conversation_ref,
            0 as calls
        from span_links
        where conversation_ref is not null
    ) as mentions
    group by trace_ref
)

select
    members.call_id,
    coalesce(members.conversation_ref, chains.conversation_ref, traces.conversation_ref) as conversation_ref,
    chains.chain_place
from members
left join chains on members.response_id = chains.response_id
left join traces on members.trace_ref = traces.trace_ref
where chains.chain_place is not null or (members.conversation_ref is null and traces.conversation_ref is not null)
