-- One row per compaction. A view, because `pending` turns into `lost` as time passes. Public.
-- store: view

select
    compaction_economics.began_at,
    compaction_economics.day,
    compaction_economics.workload,
    compaction_economics.conversation_ref,
    compaction_economics.stream,
    compaction_economics.turn_number,
    compaction_economics.model,
    compaction_economics.tokens_before,
    compaction_economics.tokens_after,
    compaction_economics.token_reduction,
    compaction_economics.logged_cost,
    compaction_economics.direct_cost,
    compaction_economics.cache_effect_cost,
    compaction_economics.retry_cost,
    compaction_economics.compaction_cost,
    compaction_economics.saving_per_turn,
    compaction_economics.break_even_turns,
    compaction_economics.reuse_turns,
    compaction_economics.net_saving,
    case
        when compaction_economics.is_failed then 'failed'
        when compaction_economics.net_saving >= 0 then 'paid_back'
        when epoch_us(clock.as_of) - epoch_us(compaction_economics.stream_active_at) < 86400000000 then 'pending'
        when compaction_economics.net_saving is null then 'unknown'
        else 'lost'
    end as status,
    compaction_economics.basis,
    compaction_economics.context_window_tokens
from compaction_economics
cross join clock
