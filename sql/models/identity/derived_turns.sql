-- Stream and turn number for the calls of a conversation that logged none, from their order in time.
-- store: scratch

with unnumbered_conversations as (
    select conversation_ref from facts
    where turn_number is null
    union
    select conversation_ref from linked_conversations
),

members as (
    select
        merged_calls.call_id,
        merged_calls.workload,
        merged_calls.conversation_ref,
        merged_calls.stream,
        merged_calls.turn_number,
        merged_calls.call_kind,
        merged_calls.retry_count,
        merged_calls.pass_number,
        merged_calls.request_id,
        merged_calls.event_time
    from merged_calls
    inner join unnumbered_conversations on merged_calls.conversation_ref = unnumbered_conversations.conversation_ref
),

-- A summarising call logged apart belongs to the stream whose marker is nearest.
compacted_streams as (
    select
        summaries.call_id,
        min({
            'distance': abs(epoch_us(markers.event_time) - epoch_us(summaries.event_time)),
            'stream': markers.stream
        }) as nearest
    from members as summaries
    inner join members as markers
        on summaries.workload = markers.workload
        and summaries.conversation_ref = markers.conversation_ref
        and abs(epoch_us(markers.event_time) - epoch_us(summaries.event_time)) <= 600000000
    where summaries.call_kind = 'compaction' and summaries.stream is null and markers.call_kind = 'marker'
    group by summaries.call_id
),

-- Turns that a fork copied from elsewhere are not its calls, but its own do not start at turn 1.
borrowed as (
    select distinct
        merged_copies.call_id,
        coalesce(sourced_facts.workload, sourced_facts.default_workload) as workload,
        sourced_facts.conversation_ref,
        sourced_facts.stream,
        merged_copies.event_time
    from sourced_facts
    inner join fact_calls on sourced_facts.fact_id = fact_calls.fact_id
    inner join merged_copies on fact_calls.call_id = merged_copies.call_id
    where
        sourced_facts.call_kind = 'turn'
        and sourced_facts.turn_number is null
        and (
            sourced_facts.conversation_ref <> merged_copies.conversation_ref
            or sourced_facts.stream <> merged_copies.stream
        )
),

timeline as (
    select
        members.call_id,
        members.workload,
        members.conversation_ref,
        coalesce(members.stream, compacted_streams.nearest.stream, 'main') as stream,
        members.turn_number,
        members.call_kind,
        members.retry_count,
        members.pass_number,
        members.request_id,
        members.event_time,
        false as is_borrowed
    from members
    left join compacted_streams on members.call_id = compacted_streams.call_id
    union all
    select
        call_id,
        workload,
        conversation_ref,
        coalesce(stream, 'main') as stream,
        null as turn_number,
        'turn' as call_kind,
        0 as retry_count,
        0 as pass_number,
        null as request_id,
        event_time,
        true as is_borrowed
    from borrowed
),

-- Responses are dated to the second, so a chain settles the order of those that share one.
chained as (
    select
        timeline.*,
        linked_conversations.chain_place
    from timeline
    left join linked_conversations on timeline.call_id = linked_conversations.call_id
),

counted as (
    select
        call_id,
        workload,
        conversation_ref,
        stream,
        turn_number as logged_turn,
        is_borrowed,
        row_number() over (
            partition by workload, conversation_ref, stream
            order by event_time, pass_number = 0, pass_number, call_kind, chain_place, retry_count, request_id, call_id
        ) as place,
        -- A compaction takes the number of the turn it precedes.
        case when call_kind = 'turn' then 0 else 1 end
        + cast(sum(case when call_kind = 'turn' and retry_count = 0 then 1 else 0 end) over (
            partition by workload, conversation_ref, stream
            order by event_time, pass_number = 0, pass_number, call_kind, chain_place, retry_count, request_id, call_id
            rows unbounded preceding
        ) as bigint) as turn_count
    from chained
)

select
    call_id,
    stream,
    -- Where some turns are logged, the others count on from the last of them.
    greatest(1, turn_count + coalesce(last_value(logged_turn - turn_count ignore nulls) over (
        partition by workload, conversation_ref, stream order by place rows unbounded preceding
    ), 0)) as turn_number
from counted
qualify logged_turn is null and not is_borrowed
