-- Each compaction between the last call before it and the first after, and how much context it removed.
-- store: scratch

with flanked as (
    select
        compaction_turns.stream_id,
        compaction_turns.turn_order,
        compaction_turns.workload,
        compaction_turns.conversation_ref,
        compaction_turns.stream,
        compaction_turns.began_at,
        compaction_turns.logged_tokens_before,
        compaction_turns.logged_tokens_after,
        compaction_turns.is_basis_inferred,
        compaction_turns.is_failed,
        compaction_turns.logged_calls,
        compaction_turns.calls_without_input,
        compaction_turns.logged_cost,
        compaction_turns.has_unpriced_call,
        compaction_turns.retry_cost,
        compaction_turns.snapshot_card_id,
        compaction_turns.summary_output_cost,
        coalesce(
            compaction_turns.logged_tokens_before,
            last_before.input_tokens + coalesce(last_before.output_tokens, 0),
            compaction_turns.estimated_tokens
        ) as tokens_before,
        coalesce(compaction_turns.logged_tokens_after, first_after.input_tokens) as tokens_after,
        coalesce(first_after.model, last_before.model, compaction_turns.own_model) as model,
        coalesce(
            compaction_turns.own_policy_version, first_after.policy_version, last_before.policy_version
        ) as policy_version,
        -- Where the stream was first seen at its compaction, the nearest call stands in for the last one.
        case
            when last_before.call_id is not null then last_before.carry_rate
            when first_after.call_id is not null then first_after.carry_rate
            else own_card.input_rate
        end as carry_rate_before,
        coalesce(last_before.output_rate, first_after.output_rate, own_card.output_rate) as output_rate,
        first_after.call_id as first_call_id,
        first_after.turn_order as first_turn,
        first_after.carry_rate as first_carry_rate,
        first_after.cache_read_rate as first_read_rate,
        first_after.is_extra and first_after.turn_order = compaction_turns.turn_order as is_first_extra,
        coalesce(last_before.carry_class, first_after.carry_class) as carry_class_before,
        case
            when first_after.call_id is not null then first_after.context_window_tokens
            else last_before.context_window_tokens
        end as context_window_tokens,
        coalesce(
            last_before.is_warm and last_before.model = first_after.model
            and epoch_us(compaction_turns.began_at) - epoch_us(last_before.event_time) <= last_before.lifetime_us,
            false
        ) as was_cache_alive
    from compaction_turns
    inner join compaction_timeline
        on compaction_turns.stream_id = compaction_timeline.stream_id
        and compaction_turns.turn_order = compaction_timeline.compaction_turn
        and compaction_timeline.call_id is null
    left join compacted_calls as last_before
        on compaction_turns.stream_id = last_before.stream_id
        and compaction_timeline.position_before = last_before.position
    left join compacted_calls as first_after
        on compaction_turns.stream_id = first_after.stream_id
        and compaction_timeline.position_before + 1 = first_after.position
        and compaction_turns.turn_order = first_after.compaction_turn
    left join rate_cards as own_card on compaction_turns.own_card_id = own_card.card_id
)

select
    *,
    tokens_before - tokens_after as token_reduction
from flanked
