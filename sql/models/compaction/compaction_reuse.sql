-- How many turns ran on each compacted context, and what those after the first saved.
-- store: scratch

with candidates as (
    select
        compacted_calls.*,
        compaction_sizes.token_reduction,
        compacted_calls.turn_order > compaction_sizes.first_turn as is_later,
        -- The first turn after rebuilds the cache, so it does not show how the history would have been carried.
        case
            when compacted_calls.turn_order > compaction_sizes.first_turn then compacted_calls.carry_class
            else compaction_sizes.carry_class_before
        end as steady_class,
        compacted_calls.input_tokens + compaction_sizes.token_reduction as uncompacted_tokens
    from compacted_calls
    inner join compaction_sizes
        on compacted_calls.stream_id = compaction_sizes.stream_id
        and compacted_calls.compaction_turn = compaction_sizes.turn_order
    where compacted_calls.is_last_attempt and not compaction_sizes.is_failed
),

-- A turn that could not have been sent uncompacted saved nothing, nor did any after it.
overflows as (
    select
        stream_id,
        compaction_turn,
        min(position) as position
    from candidates
    where uncompacted_tokens > context_window_tokens
    group by stream_id, compaction_turn
),

-- Where the uncompacted request falls in a dearer band, all of it would have cost more.
band_savings as (
    select
        candidates.call_id,
        carry_rate(
            candidates.steady_class, own.cache_read_rate, own.cache_write_long_rate, own.cache_write_rate,
            own.input_rate
        ) as steady_rate,
        candidates.token_reduction * carry_rate(
            candidates.steady_class, dearer.cache_read_rate, dearer.cache_write_long_rate, dearer.cache_write_rate,
            dearer.input_rate
        )
        + class_cost(priced_calls.uncached_tokens, dearer.input_rate - own.input_rate)
        + class_cost(priced_calls.cache_read_tokens, dearer.cache_read_rate - own.cache_read_rate)
        + class_cost(priced_calls.cache_write_tokens, dearer.cache_write_rate - own.cache_write_rate)
        + class_cost(priced_calls.cache_write_long_tokens, dearer.cache_write_long_rate - own.cache_write_long_rate)
        + class_cost(
            priced_calls.output_tokens - coalesce(priced_calls.reasoning_tokens, 0),
            dearer.output_rate - own.output_rate
        )
        + class_cost(priced_calls.reasoning_tokens, dearer.reasoning_rate - own.reasoning_rate) as saving
    from candidates
    inner join priced_calls on candidates.call_id = priced_calls.call_id
    inner join rate_cards as own on candidates.card_id = own.card_id
    inner join rate_cards as dearer
        on own.key_id = dearer.key_id
        and own.from_us = dearer.from_us
        and candidates.uncompacted_tokens between dearer.min_tokens and dearer.max_tokens
    where candidates.uncompacted_tokens > candidates.band_max_tokens
),

reuse_turns as (
    select
        candidates.stream_id,
        candidates.compaction_turn,
        candidates.is_later,
        candidates.carry_rate,
        band_savings.call_id is not null as is_dearer,
        band_savings.steady_rate,
        case
            when band_savings.call_id is null then candidates.token_reduction * candidates.carry_rate
            else band_savings.saving
        end as saving
    from candidates
    left join overflows
        on candidates.stream_id = overflows.stream_id and candidates.compaction_turn = overflows.compaction_turn
    left join band_savings on candidates.call_id = band_savings.call_id
    where coalesce(candidates.position < overflows.position, true)
)

select
    stream_id,
    compaction_turn,
    count(*) as reuse_turns,
    count(*) filter (where is_later) as later_turns,
    bool_or(saving is null and is_later) as has_unpriced_turn,
    sum(carry_rate) filter (where is_later) as summed_carry_rate,
    sum(saving) filter (where is_later) as summed_saving,
    bool_or(is_dearer and not is_later) as is_first_dearer,
    max(steady_rate) filter (where not is_later) as first_steady_rate,
    max(saving) filter (where not is_later) as first_saving
from reuse_turns
group by stream_id, compaction_turn
