-- Each sent turn's input, split into fixed prompt, re-sent history, what cannot be told, and the new rest.
-- grain: call_id
-- refresh: conversation

with learned as (
    select
        call_traffic.traffic_id,
        learned_fixed.fixed_tokens
    from call_traffic
    inner join learned_fixed using (workload, model, month)
),

turns as (
    select
        turn_sequence.*,
        coalesce(turn_sequence.fixed_tokens_estimated, call_traffic.policy_fixed_tokens) as stated_fixed_tokens,
        case
            when learned.fixed_tokens is not null then least(learned.fixed_tokens, turn_sequence.opening_tokens)
        end as learned_fixed_tokens,
        compaction_timeline.first_turn_after is not null
        and coalesce(turn_sequence.previous_turn < compaction_timeline.first_turn_after, true) as follows_compaction
    from turn_sequence
    inner join call_traffic on turn_sequence.traffic_id = call_traffic.traffic_id
    left join learned on turn_sequence.opening_traffic_id = learned.traffic_id
    left join compaction_timeline on turn_sequence.call_id = compaction_timeline.call_id
),

judged as (
    select
        *,
        coalesce(
            sent_estimate_tokens > 0 and stated_fixed_tokens + new_tokens_estimated <= sent_estimate_tokens, false
        ) as has_parts,
        least(coalesce(stated_fixed_tokens, learned_fixed_tokens, 0), input_tokens) as inferred_fixed_tokens
    from turns
),

-- Logged parts describe the estimate, so they are scaled to the actual.
split as (
    select
        *,
        case
            when has_parts then scale_tokens(stated_fixed_tokens, input_tokens, sent_estimate_tokens)
            else inferred_fixed_tokens
        end as fixed_tokens,
        case
            when has_parts
                then scale_tokens(
                        sent_estimate_tokens - stated_fixed_tokens - new_tokens_estimated,
                        input_tokens, sent_estimate_tokens
                    )
            when follows_compaction then input_tokens - inferred_fixed_tokens
            when previous_turn is null then 0
            else greatest(0, least(previous_context_tokens, input_tokens) - inferred_fixed_tokens)
        end as history_tokens,
        case
            when has_parts or follows_compaction or previous_turn is not null or turn_order in (0, 1) then 0
            else input_tokens - inferred_fixed_tokens
        end as unattributed_tokens,
        case
            when has_parts then scale_tokens(attachment_tokens_estimated, input_tokens, sent_estimate_tokens)
            else attachment_tokens_estimated
        end as scaled_attachment_tokens,
        case
            when has_parts then scale_tokens(tool_result_tokens_estimated, input_tokens, sent_estimate_tokens)
            else tool_result_tokens_estimated
        end as scaled_tool_result_tokens
    from judged
)

select
    split.call_id,
    rate_cards.day,
    split.age_us // 1000000 as age_seconds,
    split.has_parts and split.fixed_tokens_estimated is not null as is_measured,
    case
        when split.fixed_tokens_estimated is not null then 'logged'
        when split.stated_fixed_tokens is not null then 'policy'
        when split.learned_fixed_tokens is not null then 'learned'
    end as fixed_source,
    split.fixed_tokens,
    split.history_tokens,
    split.unattributed_tokens,
    split.scaled_attachment_tokens,
    split.scaled_tool_result_tokens,
    -- A miss is the part of what the stream had cached, and sent again, that was not read from the cache.
    greatest(split.cache_read_tokens, least(
        coalesce(split.previous_cached_tokens, 0), split.fixed_tokens + split.history_tokens + split.unattributed_tokens
    )) - split.cache_read_tokens as cache_miss_tokens,
    case
        when coalesce(cache_miss_tokens, 0) = 0 then null  -- noqa: RF02
        when split.idle_us > cache_lifetime_us(rate_cards.provider, split.had_long_cache) then 'idle'
        when split.is_model_changed then 'model_change'
        when split.follows_compaction then 'compaction'
        else 'prefix_changed'
    end as cache_miss_cause,
    case
        when split.is_last_attempt and split.input_tokens < split.previous_input_tokens and not split.follows_compaction
            then split.previous_input_tokens - split.input_tokens
    end as reset_tokens
from split
inner join rate_cards on split.card_id = rate_cards.card_id
