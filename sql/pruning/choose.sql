-- The calls and markers to prune: those of one named conversation, or of every one that ended before a day.
-- noqa: disable=RF02

create or replace temp table leaving as
with members as not materialized (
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
),

ongoing as (
    select distinct
        workload,
        conversation_ref
    from members
    where
        day >= getvariable('pruned_before')
        and conversation_ref in (
            select old.conversation_ref from members as old
            where old.day < getvariable('pruned_before')
        )
)

select
    call_id,
    stream_id,
    workload,
    conversation_ref
from members
anti join ongoing using (workload, conversation_ref)
where
    conversation_ref in (getvariable('pruned_conversation'), erased_name(getvariable('pruned_conversation')))
    or day < getvariable('pruned_before')
