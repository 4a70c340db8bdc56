-- Each turn call's input and cost, split into fixed prompt, re-sent history, new content and what cannot be told.
-- grain: call_id

with turns as (
    select
        sequenced_turns.*,
        coalesce(sequenced_turns.fixed_tokens_estimated, call_policies.fixed_tokens) as stated_fixed_tokens,
        case
            when learned_fixed.fixed_tokens is not null
                then least(learned_fixed.fixed_tokens, sequenced_turns.opening_tokens)
        end as learned_fixed_tokens,
        compaction_timeline.first_turn_after is not null
        and coalesce(sequenced_turns.previous_turn < compaction_timeline.first_turn_after, true) as follows_compaction
    from sequenced_turns
    cross join settings
    inner join call_policies
        on sequenced_turns.workload = call_policies.workload
        and sequenced_turns.model = call_policies.model
        and coalesce(sequenced_turns.policy_version, '') = call_policies.policy_version
    left join learned_fixed
        on sequenced_turns.workload = learned_fixed.workload
        and sequenced_turns.opening_model = learned_fixed.model
        and cast(date_trunc(
            'month', make_timestamptz(sequenced_turns.opening_us) at time zone settings.timezone
        ) as date) = learned_fixed.month
    left join compaction_timeline on sequenced_turns.call_id = compaction_timeline.call_id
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
),

-- The prompt runs fixed | history | unattributed | message | attachments | tool results.
bounded as (
    select
        split.*,
        split.fixed_tokens + split.history_tokens + split.unattributed_tokens as new_start,
        greatest(
            split.input_tokens - coalesce(split.scaled_tool_result_tokens, 0),
            split.fixed_tokens + split.history_tokens + split.unattributed_tokens
        ) as tool_start,
        greatest(
            split.input_tokens - coalesce(split.scaled_tool_result_tokens, 0)
            - coalesce(split.scaled_attachment_tokens, 0),
            split.fixed_tokens + split.history_tokens + split.unattributed_tokens
        ) as attachment_start,
        -- A miss is the part of what the stream had cached, and sent again, that was not read from the cache.
        greatest(split.cache_read_tokens, least(
            coalesce(split.previous_cached_tokens, 0),
            split.fixed_tokens + split.history_tokens + split.unattributed_tokens
        )) as miss_end,
        -- An unpriced class adds nothing to a cost; an unpriced call has none to split.
        {
            'text_read_end': coalesce(split.cache_read_tokens - coalesce(split.cached_audio_tokens, 0), 0),
            'read_end': coalesce(split.cache_read_tokens, 0),
            'long_end': coalesce(split.cache_read_tokens + split.cache_write_long_tokens, 0),
            'write_end': split.input_tokens - split.uncached_tokens,
            'text_end': split.input_tokens - coalesce(split.audio_input_tokens - split.cached_audio_tokens, 0),
            'read_rate': case when split.cost is not null then coalesce(rate_cards.cache_read_rate, 0) end,
            'audio_read_rate': coalesce(rate_cards.audio_cache_read_rate, 0),
            'long_rate': coalesce(rate_cards.cache_write_long_rate, 0),
            'write_rate': coalesce(rate_cards.cache_write_rate, 0),
            'input_rate': case when split.cost is not null then coalesce(rate_cards.input_rate, 0) end,
            'audio_rate': coalesce(rate_cards.audio_input_rate, 0)
        } as prompt,
        rate_cards.cache_read_rate
    from split
    inner join rate_cards on split.card_id = rate_cards.card_id
),

costed as (
    select
        *,
        prefix_cost(fixed_tokens, prompt) as cost_to_history,
        prefix_cost(fixed_tokens + history_tokens, prompt) as cost_to_unattributed,
        case
            when unattributed_tokens > 0
                then prefix_cost(new_start, prompt)
        end as cost_past_unattributed,
        prefix_cost(input_tokens, prompt) as cost_to_end,
        case
            when scaled_attachment_tokens is not null
                then prefix_cost(attachment_start, prompt)
        end as cost_to_attachments,
        case
            when coalesce(scaled_attachment_tokens, scaled_tool_result_tokens) is not null
                then prefix_cost(tool_start, prompt)
        end as cost_to_tool_results,
        case
            when miss_end = cache_read_tokens then 0
            when cache_read_tokens is not null and unpriced_tokens = 0
                then
                    prefix_cost(miss_end, prompt) - prefix_cost(cache_read_tokens, prompt)
                    - (miss_end - cache_read_tokens) * cache_read_rate
        end as cache_miss_cost
    from bounded
)

select
    call_id,
    day,
    workload,
    conversation_ref,
    stream,
    turn_number,
    model,
    (epoch_us(event_time) - opening_us) // 1000000 as age_seconds,
    case when has_parts and fixed_tokens_estimated is not null then 'measured' else 'inferred' end as basis,
    case
        when fixed_tokens_estimated is not null then 'logged'
        when stated_fixed_tokens is not null then 'policy'
        when learned_fixed_tokens is not null then 'learned'
        else 'unknown'
    end as fixed_source,
    input_tokens,
    fixed_tokens,
    history_tokens,
    unattributed_tokens,
    input_tokens - new_start as new_tokens,
    case when scaled_attachment_tokens is not null then tool_start - attachment_start end as attachment_tokens,
    case when scaled_tool_result_tokens is not null then input_tokens - tool_start end as tool_result_tokens,
    cost_to_history as fixed_cost,
    cost_to_unattributed - cost_to_history as history_cost,
    coalesce(cost_past_unattributed, cost_to_unattributed) - cost_to_unattributed as unattributed_cost,
    -- Fees for tools and requests arise from this turn, not from its past.
    cost_to_end - coalesce(cost_past_unattributed, cost_to_unattributed) + fee_cost as new_cost,
    cost_to_tool_results - cost_to_attachments as attachment_cost,
    case when scaled_tool_result_tokens is not null then cost_to_end - cost_to_tool_results end as tool_result_cost,
    output_cost,
    miss_end - cache_read_tokens as cache_miss_tokens,
    case when cost is not null then cache_miss_cost end as cache_miss_cost,
    case
        when cache_read_tokens is null or miss_end = cache_read_tokens then null
        when idle_us > cache_lifetime_us(provider, had_long_cache) then 'idle'
        when is_model_changed then 'model_change'
        when follows_compaction then 'compaction'
        else 'prefix_changed'
    end as cache_miss_cause,
    case
        when is_last_attempt and input_tokens < previous_input_tokens and not follows_compaction
            then previous_input_tokens - input_tokens
    end as reset_tokens,
    unpriced_tokens
from costed

union all

-- A call with no prompt size cannot be split: its token parts are null, or 0 where it logged 0.
select
    call_id,
    day,
    workload,
    conversation_ref,
    stream,
    turn_number,
    model,
    null as age_seconds,
    'unknown' as basis,
    'unknown' as fixed_source,
    input_tokens,
    input_tokens as fixed_tokens,
    input_tokens as history_tokens,
    input_tokens as unattributed_tokens,
    input_tokens as new_tokens,
    null as attachment_tokens,
    null as tool_result_tokens,
    cost * 0 as fixed_cost,
    cost * 0 as history_cost,
    cost - output_cost - fee_cost as unattributed_cost,
    fee_cost as new_cost,
    null as attachment_cost,
    null as tool_result_cost,
    output_cost,
    null as cache_miss_tokens,
    null as cache_miss_cost,
    null as cache_miss_cause,
    null as reset_tokens,
    unpriced_tokens
from priced_calls
where call_kind = 'turn' and has_actual and coalesce(input_tokens, 0) = 0
