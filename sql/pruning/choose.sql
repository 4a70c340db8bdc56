-- The calls and markers to prune: those of one named conversation, or of every one that ended before a day.

create or replace temp table leaving as
with members as (
    select
        call_id,
        stream_id,
        workload,
        conversation_ref,
        day
    from priced_calls
    union all
    select
        call_id,
        stream_id,
        workload,
        conversation_ref,
        day
    from compaction_markers
)

select
    call_id,
    stream_id,
    workload,
    conversation_ref
from members
qualify
    conversation_ref in (getvariable('pruned_conversation'), erased_name(getvariable('pruned_conversation')))
    or max(day) over (partition by workload, coalesce(conversation_ref, cast(call_id as varchar)))
    < getvariable('pruned_before')
