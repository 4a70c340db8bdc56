-- The sent turn calls of compacted streams, with the rates and limits that break-even needs.
-- store: scratch

-- Claude Code compacts by itself when its window is nearly full. Doing so under 200,000 tokens shows that it was
-- not using a model's larger one.
with client_windows as (
    select distinct
        stream_id,
        turn_number,
        200000 as window_tokens
    from compaction_markers
    where compaction_threshold_tokens between 100000 and 200000
)

select
    sequenced_turns.call_id,
    sequenced_turns.stream_id,
    sequenced_turns.position,
    sequenced_turns.turn_order,
    sequenced_turns.is_last_attempt,
    is_extra_attempt(
        sequenced_turns.retry_count, sequenced_turns.quality_anchor_status, sequenced_turns.error_class
    ) as is_extra,
    sequenced_turns.event_time,
    sequenced_turns.model,
    sequenced_turns.policy_version,
    sequenced_turns.card_id,
    sequenced_turns.input_tokens,
    sequenced_turns.output_tokens,
    sequenced_turns.is_warm,
    sequenced_turns.carry_class,
    compaction_timeline.compaction_turn,
    cache_lifetime_us(sequenced_turns.provider, sequenced_turns.has_long_cache) as lifetime_us,
    coalesce(
        call_policies.context_window_tokens, least(client_windows.window_tokens, rate_cards.context_window_tokens)
    ) as context_window_tokens,
    rate_cards.max_tokens as band_max_tokens,
    rate_cards.cache_read_rate,
    rate_cards.output_rate,
    carry_rate(
        sequenced_turns.carry_class, rate_cards.cache_read_rate, rate_cards.cache_write_long_rate,
        rate_cards.cache_write_rate, rate_cards.input_rate
    ) as carry_rate
from sequenced_turns
inner join compaction_timeline on sequenced_turns.call_id = compaction_timeline.call_id
left join client_windows
    on compaction_timeline.stream_id = client_windows.stream_id
    and compaction_timeline.compaction_turn = client_windows.turn_number
inner join rate_cards on sequenced_turns.card_id = rate_cards.card_id
inner join call_policies
    on sequenced_turns.workload = call_policies.workload
    and sequenced_turns.model = call_policies.model
    and coalesce(sequenced_turns.policy_version, '') = call_policies.policy_version
