-- One row per compaction. A view, because `pending` turns into `lost` as time passes. Public.
-- One that was pruned keeps its figures, but not its conversation or time.
-- store: view
-- noqa: disable=LT09

with events as (
    select
        began_at, stream_active_at, conversation_ref, stream, turn_number, day, workload, model, tokens_before,
        tokens_after, logged_cost, direct_cost, cache_effect_cost, retry_cost, compaction_cost, saving_per_turn,
        break_even_turns, reuse_turns, net_saving, is_failed, basis, context_window_tokens
    from compaction_economics
    union all
    select
        null as began_at, null as stream_active_at, null as conversation_ref, null as stream, null as turn_number,
        day, workload, model, tokens_before, tokens_after, logged_cost, direct_cost, cache_effect_cost, retry_cost,
        compaction_cost, saving_per_turn, break_even_turns, reuse_turns, net_saving, is_failed, basis,
        context_window_tokens
    from pruned_compactions
)

select
    events.began_at,
    events.day,
    events.workload,
    events.conversation_ref,
    events.stream,
    events.turn_number,
    events.model,
    events.tokens_before,
    events.tokens_after,
    events.tokens_before - events.tokens_after as token_reduction,
    events.logged_cost,
    events.direct_cost,
    events.cache_effect_cost,
    events.retry_cost,
    events.compaction_cost,
    events.saving_per_turn,
    events.break_even_turns,
    events.reuse_turns,
    events.net_saving,
    case
        when events.is_failed then 'failed'
        when events.net_saving >= 0 then 'paid_back'
        when epoch_us(clock.as_of) - epoch_us(events.stream_active_at) < 86400000000 then 'pending'
        when events.net_saving is null then 'unknown'
        else 'lost'
    end as status,
    events.basis,
    events.context_window_tokens
from events
cross join clock
