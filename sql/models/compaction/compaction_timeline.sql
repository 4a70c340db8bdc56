-- The calls and compactions of each compacted stream, in order. A call's row names the last compaction that
-- took effect before it; a compaction's row has no call_id and gives the position of the last call before.
-- store: scratch

with entries as (
    select
        turn_sequence.call_id,
        turn_sequence.stream_id,
        turn_sequence.turn_order,
        turn_sequence.position,
        case
            when turn_sequence.is_last_attempt
                then coalesce(turn_sequence.input_tokens < turn_sequence.previous_input_tokens, false)
        end as has_shrunk,
        null as first_turn_after,
        null as is_failed
    from turn_sequence
    where turn_sequence.stream_id in (select compaction_turns.stream_id from compaction_turns)
    union all
    select
        null as call_id,
        stream_id,
        turn_order,
        follows_position as position,
        null as has_shrunk,
        first_turn_after,
        is_failed
    from compaction_turns
),

-- A failed compaction usually leaves the context alone, but one that was used anyway has replaced it.
judged as (
    select
        *,
        call_id is null and (not is_failed or lead(has_shrunk ignore nulls) over stream_order) as took_effect
    from entries
    window stream_order as (partition by stream_id order by turn_order, position, call_id is null)
)

select
    call_id,
    stream_id,
    case
        when call_id is null then turn_order
        else max(case when took_effect then turn_order end) over stream_order
    end as compaction_turn,
    max(case when took_effect then first_turn_after end) over stream_order as first_turn_after,
    coalesce(max(case when call_id is not null then position end) over stream_order, 0) as position_before
from judged
window stream_order as (partition by stream_id order by turn_order, position, call_id is null)
