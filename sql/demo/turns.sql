-- Each turn's prompt as it grows, is compacted at the policy's threshold, and meets the provider's cache.

with recursive prompts as (
    select
        conversation_ref,
        turn_number,
        reply_tokens,
        fixed_tokens + new_tokens as estimated_tokens,
        false as is_triggered,
        false as is_compacted,
        estimated_tokens as sent_tokens
    from turn_draws
    where turn_number = 1
    union all
    select
        next_turn.conversation_ref,
        next_turn.turn_number,
        next_turn.reply_tokens,
        prompts.sent_tokens + prompts.reply_tokens + next_turn.new_tokens as grown_tokens,
        coalesce(grown_tokens >= next_turn.compact_tokens, false) as is_over,
        is_over and not next_turn.would_summary_fail as is_summarised,
        case
            -- The summary, and the last reply word for word.
            when is_summarised
                then next_turn.fixed_tokens + next_turn.summary_tokens + prompts.reply_tokens + next_turn.new_tokens
            else grown_tokens
        end as sent_tokens
    from prompts
    inner join turn_draws as next_turn
        on prompts.conversation_ref = next_turn.conversation_ref and prompts.turn_number + 1 = next_turn.turn_number
),

counted as (
    select
        turn_draws.conversation_ref,
        turn_draws.turn_number,
        turn_draws.turn_key,
        turn_draws.fixed_tokens,
        turn_draws.new_tokens,
        turn_draws.attachment_tokens,
        turn_draws.tool_result_tokens,
        turn_draws.reply_tokens,
        turn_draws.summary_tokens,
        turn_draws.was_idle,
        turn_draws.is_retried,
        prompts.estimated_tokens,
        prompts.is_triggered,
        prompts.is_compacted,
        prompts.sent_tokens,
        cast(prompts.sent_tokens * (1 + conversations.bias) + 12 * uniform(turn_draws.turn_key, 'count') as integer)
        + conversations.uncounted_tokens as input_tokens,
        cast(turn_draws.fixed_tokens * (1 + conversations.bias) as integer) as prefix_tokens,
        conversations.began_at + to_seconds(cast(sum(turn_draws.pause_seconds) over in_order as bigint)) as sent_at
    from prompts
    inner join turn_draws
        on prompts.conversation_ref = turn_draws.conversation_ref and prompts.turn_number = turn_draws.turn_number
    inner join conversations on prompts.conversation_ref = conversations.conversation_ref
    window in_order as (partition by turn_draws.conversation_ref order by turn_draws.turn_number)
)

select
    *,
    lag(input_tokens) over in_order as previous_input_tokens,
    lag(input_tokens + reply_tokens) over in_order as previous_context_tokens,
    case
        when is_compacted then prefix_tokens
        when turn_number > 1 and not was_idle then previous_input_tokens
        -- Another conversation may have kept the instructions in the cache.
        when uniform(turn_key, 'shares prefix') < 0.4 then prefix_tokens
        else 0
    end as cached_prefix_tokens
from counted
window in_order as (partition by conversation_ref order by turn_number)
