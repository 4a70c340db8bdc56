-- Each turn call's parts, priced. A view: the arithmetic takes less time than storing its results would.
-- store: view

with turns as (
    select
        calls.*,
        turn_parts.* exclude (call_id, day),  -- noqa: RF02
        turn_parts.fixed_tokens + turn_parts.history_tokens + turn_parts.unattributed_tokens as new_start,
        -- An unpriced class adds nothing to a cost; an unpriced call has none to calls.
        {
            'text_read_end': coalesce(calls.cache_read_tokens - coalesce(calls.cached_audio_tokens, 0), 0),
            'read_end': coalesce(calls.cache_read_tokens, 0),
            'long_end': coalesce(calls.cache_read_tokens + calls.cache_write_long_tokens, 0),
            'write_end': calls.input_tokens - calls.uncached_tokens,
            'text_end': calls.input_tokens - coalesce(calls.audio_input_tokens - calls.cached_audio_tokens, 0),
            'read_rate': case when calls.cost is not null then coalesce(rate_cards.cache_read_rate, 0) end,
            'audio_read_rate': coalesce(rate_cards.audio_cache_read_rate, 0),
            'long_rate': coalesce(rate_cards.cache_write_long_rate, 0),
            'write_rate': coalesce(rate_cards.cache_write_rate, 0),
            'input_rate': case when calls.cost is not null then coalesce(rate_cards.input_rate, 0) end,
            'audio_rate': coalesce(rate_cards.audio_input_rate, 0)
        } as prompt,
        rate_cards.cache_read_rate
    from priced_calls as calls
    inner join rate_cards on calls.card_id = rate_cards.card_id
    left join turn_parts on calls.call_id = turn_parts.call_id and calls.day = turn_parts.day
    where calls.call_kind = 'turn' and calls.has_actual
),

-- The prompt runs fixed | history | unattributed | message | attachments | tool results.
bounded as (
    select
        *,
        greatest(input_tokens - coalesce(scaled_tool_result_tokens, 0), new_start) as tool_start,
        greatest(
            input_tokens - coalesce(scaled_tool_result_tokens, 0) - coalesce(scaled_attachment_tokens, 0), new_start
        ) as attachment_start,
        -- A call with no prompt size cannot be split: its token parts are null, or 0 where it logged 0.
        coalesce(input_tokens, 0) = 0 as is_unsized
    from turns
),

costed as (
    select
        *,
        case when is_unsized then cost * 0 else prefix_cost(fixed_tokens, prompt) end as cost_to_history,
        case when is_unsized then cost * 0 else prefix_cost(fixed_tokens + history_tokens, prompt) end
            as cost_to_unattributed,
        case
            when is_unsized then cost - output_cost - fee_cost
            when unattributed_tokens > 0 then prefix_cost(new_start, prompt)
        end as cost_past_unattributed,
        case when is_unsized then cost - output_cost - fee_cost else prefix_cost(input_tokens, prompt) end
            as cost_to_end,
        case when scaled_attachment_tokens is not null then prefix_cost(attachment_start, prompt) end
            as cost_to_attachments,
        case
            when coalesce(scaled_attachment_tokens, scaled_tool_result_tokens) is not null
                then prefix_cost(tool_start, prompt)
        end as cost_to_tool_results
    from bounded
)

select
    call_id,
    day,
    workload,
    team,
    conversation_ref,
    stream,
    turn_number,
    model,
    age_seconds,
    case when is_unsized then 'unknown' when is_measured then 'measured' else 'inferred' end as basis,
    coalesce(fixed_source, 'unknown') as fixed_source,
    input_tokens,
    case when is_unsized then input_tokens else fixed_tokens end as fixed_tokens,
    case when is_unsized then input_tokens else history_tokens end as history_tokens,
    case when is_unsized then input_tokens else unattributed_tokens end as unattributed_tokens,
    case when is_unsized then input_tokens else input_tokens - new_start end as new_tokens,
    case when scaled_attachment_tokens is not null then tool_start - attachment_start end as attachment_tokens,
    case when scaled_tool_result_tokens is not null then input_tokens - tool_start end as tool_result_tokens,
    cost as call_cost,
    cost_to_history as fixed_cost,
    cost_to_unattributed - cost_to_history as history_cost,
    coalesce(cost_past_unattributed, cost_to_unattributed) - cost_to_unattributed as unattributed_cost,
    -- Fees for tools and requests arise from this turn, not from its past.
    cost_to_end - coalesce(cost_past_unattributed, cost_to_unattributed) + fee_cost as new_cost,
    cost_to_tool_results - cost_to_attachments as attachment_cost,
    case when scaled_tool_result_tokens is not null then cost_to_end - cost_to_tool_results end as tool_result_cost,
    output_cost,
    cache_miss_tokens,
    case
        when cost is null then null
        when cache_miss_tokens = 0 then 0
        when cache_miss_tokens > 0 and unpriced_tokens = 0
            then
                prefix_cost(cache_read_tokens + cache_miss_tokens, prompt) - prefix_cost(cache_read_tokens, prompt)
                - cache_miss_tokens * cache_read_rate
    end as cache_miss_cost,
    cache_miss_cause,
    reset_tokens,
    unpriced_tokens
from costed
