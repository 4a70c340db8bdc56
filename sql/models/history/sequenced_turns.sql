-- Sent turn calls with their neighbours, their carry class, and the estimate of the request really sent.
-- store: inline

with joined as (
    select
        sent_turns.call_id,
        sent_turns.stream_id,
        sent_turns.card_id,
        sent_turns.event_time,
        sent_turns.day,
        sent_turns.workload,
        sent_turns.conversation_ref,
        sent_turns.stream,
        sent_turns.turn_number,
        sent_turns.retry_count,
        sent_turns.model,
        sent_turns.provider,
        sent_turns.policy_version,
        sent_turns.input_tokens,
        sent_turns.uncached_tokens,
        sent_turns.cache_read_tokens,
        sent_turns.cache_write_tokens,
        sent_turns.cache_write_long_tokens,
        sent_turns.audio_input_tokens,
        sent_turns.cached_audio_tokens,
        sent_turns.output_tokens,
        sent_turns.input_tokens_estimated,
        sent_turns.fixed_tokens_estimated,
        sent_turns.new_tokens_estimated,
        sent_turns.attachment_tokens_estimated,
        sent_turns.tool_result_tokens_estimated,
        sent_turns.post_compaction_tokens_estimated,
        sent_turns.compaction_triggered,
        sent_turns.actual_basis,
        sent_turns.quality_anchor_status,
        sent_turns.error_class,
        sent_turns.cost,
        sent_turns.output_cost,
        sent_turns.fee_cost,
        sent_turns.unpriced_tokens,
        sent_turns.turn_order,
        turn_sequence.is_last_attempt,
        turn_sequence.position,
        turn_sequence.opening_tokens,
        turn_sequence.opening_model,
        turn_sequence.opening_us,
        turn_sequence.previous_turn,
        turn_sequence.previous_input_tokens,
        turn_sequence.previous_context_tokens,
        turn_sequence.previous_cached_tokens,
        turn_sequence.idle_us,
        turn_sequence.is_model_changed,
        turn_sequence.had_long_cache,
        turn_sequence.has_long_cache,
        turn_sequence.is_warm,
        -- A compaction turn has two requests, before and after. Unless logged, the actual belongs to the nearer.
        case
            when sent_turns.actual_basis is not null then sent_turns.actual_basis
            when not sent_turns.compaction_triggered then null
            when
                coalesce(
                    abs(sent_turns.input_tokens - sent_turns.input_tokens_estimated)
                    <= abs(sent_turns.input_tokens - sent_turns.post_compaction_tokens_estimated),
                    10 * sent_turns.input_tokens
                    >= 9 * greatest(sent_turns.input_tokens_estimated, turn_sequence.previous_input_tokens)
                )
                then 'pre_compaction'
            else 'post_compaction'
        end as sent_basis
    from sent_turns
    inner join turn_sequence on sent_turns.call_id = turn_sequence.call_id
)

select
    *,
    case
        when sent_basis = 'post_compaction' then post_compaction_tokens_estimated
        else input_tokens_estimated
    end as sent_estimate_tokens,
    case
        when is_warm then 'cache_read'
        when cache_write_long_tokens > greatest(cache_write_tokens, uncached_tokens) then 'cache_write_long'
        when cache_write_tokens > uncached_tokens then 'cache_write'
        else 'input'
    end as carry_class
from joined
