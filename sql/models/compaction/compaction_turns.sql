-- One row per compaction: a triggered turn, summarising calls and markers for one turn are one event.
-- grain: stream_id, turn_order
-- store: scratch

with signs as (
    select
        stream_id,
        workload,
        conversation_ref,
        stream,
        coalesce(turn_number, -1) as turn_order,
        event_time,
        case when call_kind = 'turn' then 1 else 0 end as authority,
        retry_count,
        case when post_compaction_tokens_estimated is not null then input_tokens_estimated end as tokens_before,
        post_compaction_tokens_estimated as tokens_after
    from priced_calls
    where compaction_triggered or call_kind = 'compaction'
    union all
    select
        stream_id,
        workload,
        conversation_ref,
        stream,
        coalesce(turn_number, -1) as turn_order,
        event_time,
        2 as authority,
        0 as retry_count,
        tokens_before,
        tokens_after
    from compaction_markers
),

events as (
    select
        stream_id,
        turn_order,
        min(workload) as workload,
        min(conversation_ref) as conversation_ref,
        min(stream) as stream,
        min(event_time) as began_at,
        -- The last attempt is the one whose result was kept.
        arg_max(tokens_before, (authority, retry_count, event_time, tokens_before)) as logged_tokens_before,
        arg_max(tokens_after, (authority, retry_count, event_time, tokens_after)) as logged_tokens_after
    from signs
    group by stream_id, turn_order
),

attempts as (
    select
        priced_calls.*,
        events.turn_order,
        case
            when coalesce(priced_calls.error_class, 'none') = 'none' then false
            when priced_calls.error_class <> 'threshold_exceeded' or priced_calls.call_kind = 'compaction' then true
            -- A request that was too large is why a turn compacts. It is a failure only if no smaller one was sent.
            else priced_calls.compaction_triggered and not coalesce(
                    10 * nullif(priced_calls.input_tokens, 0) < 9 * priced_calls.input_tokens_estimated, false
                )
        end
        or coalesce(priced_calls.quality_anchor_status = 'fail', false) as is_failure,
        priced_calls.call_kind = 'turn' and priced_calls.has_actual and is_extra_attempt(
            priced_calls.retry_count, priced_calls.quality_anchor_status, priced_calls.error_class
        ) as is_extra,
        -- A turn resent without compacting again does not undo the failure of the attempt that did.
        row_number() over (
            partition by priced_calls.stream_id, events.turn_order, priced_calls.call_kind
            order by
                (
                    priced_calls.compaction_triggered and coalesce(priced_calls.error_class, 'none') <> 'other'
                ) desc,
                priced_calls.retry_count desc,
                priced_calls.event_time desc,
                priced_calls.call_id desc
        ) = 1 as is_deciding
    from priced_calls
    inner join events
        on priced_calls.stream_id = events.stream_id and coalesce(priced_calls.turn_number, -1) = events.turn_order
),

outcomes as (
    select
        stream_id,
        turn_order,
        bool_or(is_failure and is_deciding) as is_failed,
        count(*) filter (where call_kind = 'compaction' and (input_tokens > 0 or output_tokens > 0)) as logged_calls,
        count(*) filter (where call_kind = 'compaction' and has_actual and input_tokens is null) as calls_without_input,
        sum(cost) filter (where call_kind = 'compaction') as logged_cost,
        bool_or(unpriced_tokens > 0 and call_kind = 'compaction') as has_unpriced_call,
        bool_or(unpriced_tokens > 0 and is_extra) as has_unpriced_retry,
        sum(cost) filter (where is_extra) as retry_cost,
        -- No summary of a long context is a few tokens: such a count was logged as the stream began.
        arg_max(card_id, (event_time, call_id)) filter (
            where call_kind = 'compaction' and is_deciding and not is_failure
            and (output_tokens is null or (input_tokens >= 2000 and output_tokens < 32))
        ) as snapshot_card_id,
        max(output_cost) filter (where call_kind = 'compaction' and is_deciding) as summary_output_cost,
        coalesce(
            max(input_tokens_estimated) filter (where compaction_triggered),
            max(nullif(input_tokens, 0)) filter (where call_kind = 'compaction')
        ) as estimated_tokens,
        arg_max(card_id, (model, event_time, call_id)) as own_card_id,
        max(model) as own_model,
        max(policy_version) as own_policy_version
    from attempts
    group by stream_id, turn_order
),

-- One turn's attempts may lie on both sides of its compaction.
sides as (
    select
        events.stream_id,
        events.turn_order,
        turns.position,
        turns.is_last_attempt,
        turns.is_sent_after,
        turns.is_basis_inferred,
        coalesce(
            not turns.is_sent_after,
            (not turns.is_last_attempt and turns.event_us < epoch_us(events.began_at))
            or 10 * turns.input_tokens >= 9 * max(
                case when not turns.is_sent_after then turns.input_tokens end
            ) over (partition by events.stream_id, events.turn_order),
            false
        ) as is_before
    from turn_sequence as turns
    inner join events on turns.stream_id = events.stream_id and turns.turn_order = events.turn_order
),

sent as (
    select
        stream_id,
        turn_order,
        coalesce(
            min(position) filter (where is_sent_after) - 1, max(position) filter (where is_before)
        ) as follows_position,
        bool_or(is_before and is_last_attempt) as was_sent_before,
        bool_or(is_basis_inferred) as is_basis_inferred
    from sides
    group by stream_id, turn_order
)

select
    events.*,
    coalesce(sent.follows_position, 0) as follows_position,
    events.turn_order + case when sent.was_sent_before then 1 else 0 end as first_turn_after,
    coalesce(sent.is_basis_inferred, false) as is_basis_inferred,
    coalesce(outcomes.is_failed, false) as is_failed,
    coalesce(outcomes.logged_calls, 0) as logged_calls,
    coalesce(outcomes.calls_without_input, 0) as calls_without_input,
    outcomes.logged_cost,
    coalesce(outcomes.has_unpriced_call, false) as has_unpriced_call,
    case when outcomes.has_unpriced_retry is not true then coalesce(outcomes.retry_cost, 0) end as retry_cost,
    outcomes.snapshot_card_id,
    outcomes.summary_output_cost,
    outcomes.estimated_tokens,
    outcomes.own_card_id,
    outcomes.own_model,
    outcomes.own_policy_version
from events
left join outcomes on events.stream_id = outcomes.stream_id and events.turn_order = outcomes.turn_order
left join sent on events.stream_id = sent.stream_id and events.turn_order = sent.turn_order
