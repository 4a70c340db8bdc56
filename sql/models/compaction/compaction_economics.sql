-- What each compaction cost, what it saves per turn, and whether that has paid it back.
-- grain: stream_id, turn_number
-- refresh: conversation

with stream_ends as (
    select
        priced_calls.stream_id,
        max(priced_calls.event_time) as last_call_at
    from priced_calls
    where priced_calls.stream_id in (select compaction_sizes.stream_id from compaction_sizes)
    group by priced_calls.stream_id
),

-- What the first call after paid above the read rate for all but its new tokens.
rebuilds as (
    select
        turn_allocations.call_id,
        turn_allocations.fixed_cost + turn_allocations.history_cost + turn_allocations.unattributed_cost
        - (turn_allocations.input_tokens - turn_allocations.new_tokens) * compaction_sizes.first_read_rate
            as rebuild_cost
    from turn_allocations
    inner join compaction_sizes on turn_allocations.call_id = compaction_sizes.first_call_id
    where turn_allocations.unpriced_tokens = 0 and compaction_sizes.was_cache_alive
),

rated as (
    select
        compaction_sizes.*,
        greatest(stream_ends.last_call_at, compaction_sizes.began_at) as stream_active_at,
        coalesce(compaction_reuse.reuse_turns, 0) as reuse_turns,
        case
            when compaction_reuse.has_unpriced_turn then null
            when compaction_reuse.later_turns > 0
                then divide_money(compaction_reuse.summed_carry_rate, compaction_reuse.later_turns)
            when compaction_reuse.is_first_dearer then compaction_reuse.first_steady_rate
            else compaction_sizes.carry_rate_before
        end as reuse_rate,
        case
            when compaction_sizes.is_failed then 0
            when compaction_reuse.has_unpriced_turn then null
            when compaction_reuse.later_turns > 0
                then divide_money(compaction_reuse.summed_saving, compaction_reuse.later_turns)
            when compaction_reuse.is_first_dearer then compaction_reuse.first_saving
            else compaction_sizes.token_reduction * compaction_sizes.carry_rate_before
        end as saving_per_turn,
        coalesce(call_policies.summary_tokens, least(4000, case
            when compaction_sizes.token_reduction > 0 then compaction_sizes.token_reduction
            else compaction_sizes.tokens_before
        end // 10)) as summary_tokens,
        snapshot_card.output_rate as snapshot_output_rate,
        rebuilds.rebuild_cost
    from compaction_sizes
    left join stream_ends on compaction_sizes.stream_id = stream_ends.stream_id
    left join compaction_reuse
        on compaction_sizes.stream_id = compaction_reuse.stream_id
        and compaction_sizes.turn_order = compaction_reuse.compaction_turn
    left join call_policies
        on compaction_sizes.workload = call_policies.workload
        and compaction_sizes.model = call_policies.model
        and coalesce(compaction_sizes.policy_version, '') = call_policies.policy_version
    left join rate_cards as snapshot_card on compaction_sizes.snapshot_card_id = snapshot_card.card_id
    left join rebuilds on compaction_sizes.first_call_id = rebuilds.call_id
),

itemised as (
    select
        *,
        case
            when has_unpriced_call then null
            when logged_calls = 0 then tokens_before * carry_rate_before + summary_tokens * output_rate
            else
                logged_cost + class_cost(calls_without_input, tokens_before * carry_rate_before) + case
                    when snapshot_card_id is null then 0
                    else summary_tokens * snapshot_output_rate - summary_output_cost
                end
        end as direct_cost,
        case
            when first_call_id is null or is_first_extra then 0  -- retry_cost has that call whole.
            when was_cache_alive then rebuild_cost
            -- What follows corrects the first turn's saving, so it needs a turn that saved something.
            when reuse_turns = 0 then 0
            else token_reduction * (reuse_rate - first_carry_rate)
        end as cache_effect_cost
    from rated
),

totalled as (
    select
        *,
        direct_cost + cache_effect_cost + retry_cost as compaction_cost,
        case
            when saving_per_turn > 0
                then cast(round((direct_cost + cache_effect_cost + retry_cost) / saving_per_turn) as bigint)
        end as nearest_turns
    from itemised
)

select
    totalled.stream_id,
    totalled.began_at,
    cast(totalled.began_at at time zone settings.timezone as date) as day,
    totalled.workload,
    totalled.conversation_ref,
    totalled.stream,
    nullif(totalled.turn_order, -1) as turn_number,
    totalled.model,
    totalled.tokens_before,
    totalled.tokens_after,
    totalled.token_reduction,
    totalled.logged_cost,
    totalled.direct_cost,
    totalled.cache_effect_cost,
    totalled.retry_cost,
    totalled.compaction_cost,
    totalled.saving_per_turn,
    case
        when totalled.is_failed then null
        when totalled.compaction_cost <= 0 then 0
        -- The division is a float's; comparing the decimals makes the ceiling exact.
        when totalled.nearest_turns * totalled.saving_per_turn >= totalled.compaction_cost then totalled.nearest_turns
        else totalled.nearest_turns + 1
    end as break_even_turns,
    totalled.reuse_turns,
    totalled.context_window_tokens,
    case when totalled.reuse_turns = 0 then 0 else totalled.reuse_turns * totalled.saving_per_turn end
    - totalled.compaction_cost as net_saving,
    totalled.is_failed,
    totalled.stream_active_at,
    case
        when totalled.logged_calls = 0 or totalled.calls_without_input > 0 or totalled.snapshot_card_id is not null
            then 'modelled'
        when
            totalled.logged_tokens_before is null or totalled.logged_tokens_after is null or totalled.is_basis_inferred
            then 'inferred'
        else 'measured'
    end as basis
from totalled
cross join settings
