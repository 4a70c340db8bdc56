-- The calls and compactions of each compacted stream, in order. A call's row names the last compaction that
-- succeeded before it; a compaction's row has no call_id and gives the position of the last call before.
-- store: scratch

with entries as (
    select
        sequenced_turns.call_id,
        sequenced_turns.stream_id,
        sequenced_turns.turn_order as sort_turn,
        sequenced_turns.position,
        null as own_turn,
        false as is_success
    from sequenced_turns
    semi join compaction_turns on sequenced_turns.stream_id = compaction_turns.stream_id
    union all
    select
        null as call_id,
        stream_id,
        first_turn_after as sort_turn,
        0 as position,
        turn_order as own_turn,
        not is_failed as is_success
    from compaction_turns
)

select
    call_id,
    stream_id,
    coalesce(
        own_turn, lag(case when is_success then own_turn end ignore nulls) over stream_order
    ) as compaction_turn,
    lag(case when is_success then sort_turn end ignore nulls) over stream_order as first_turn_after,
    coalesce(lag(nullif(position, 0) ignore nulls) over stream_order, 0) as position_before
from entries
window stream_order as (partition by stream_id order by sort_turn, position, own_turn)
