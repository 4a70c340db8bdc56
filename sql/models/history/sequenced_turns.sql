-- Sent turn calls with their neighbours, their carry class, and the estimate of the request really sent.
-- store: inline

with joined as (
    select
        sent_turns.*,
        turn_sequence.* exclude (call_id),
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
