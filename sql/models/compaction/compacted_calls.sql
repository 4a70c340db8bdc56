-- The sent turn calls that follow or directly precede a compaction, with the rates and limits that break-even needs.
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
),

last_before as (
    select distinct
        stream_id,
        position_before
    from compaction_timeline
    where call_id is null
),

-- On a call's own row, position_before is its own position.
nearby as (
    select
        compaction_timeline.call_id,
        compaction_timeline.stream_id,
        compaction_timeline.compaction_turn
    from compaction_timeline
    left join last_before using (stream_id, position_before)
    where compaction_timeline.compaction_turn is not null or last_before.stream_id is not null
)

select
    priced_calls.call_id,
    priced_calls.stream_id,
    turn_sequence.position,
    turn_sequence.turn_order,
    turn_sequence.is_last_attempt,
    is_extra_attempt(
        priced_calls.retry_count, priced_calls.quality_anchor_status, priced_calls.error_class
    ) as is_extra,
    priced_calls.event_time,
    priced_calls.model,
    priced_calls.policy_version,
    priced_calls.card_id,
    priced_calls.input_tokens,
    priced_calls.output_tokens,
    turn_sequence.is_warm,
    case
        when turn_sequence.is_warm then 'cache_read'
        when
            priced_calls.cache_write_long_tokens
            > greatest(priced_calls.cache_write_tokens, priced_calls.uncached_tokens) then 'cache_write_long'
        when priced_calls.cache_write_tokens > priced_calls.uncached_tokens then 'cache_write'
        else 'input'
    end as carry_class,
    nearby.compaction_turn,
    cache_lifetime_us(priced_calls.provider, turn_sequence.has_long_cache) as lifetime_us,
    coalesce(
        call_policies.context_window_tokens, least(client_windows.window_tokens, rate_cards.context_window_tokens)
    ) as context_window_tokens,
    rate_cards.max_tokens as band_max_tokens,
    rate_cards.cache_read_rate,
    rate_cards.output_rate,
    carry_rate(
        carry_class, rate_cards.cache_read_rate, rate_cards.cache_write_long_rate,  -- noqa: RF02
        rate_cards.cache_write_rate, rate_cards.input_rate
    ) as carry_rate
from priced_calls
inner join turn_sequence on priced_calls.call_id = turn_sequence.call_id
inner join nearby on priced_calls.call_id = nearby.call_id
left join client_windows
    on nearby.stream_id = client_windows.stream_id
    and nearby.compaction_turn = client_windows.turn_number
inner join rate_cards on priced_calls.card_id = rate_cards.card_id
inner join call_policies
    on priced_calls.workload = call_policies.workload
    and priced_calls.model = call_policies.model
    and coalesce(priced_calls.policy_version, '') = call_policies.policy_version
