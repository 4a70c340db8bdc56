-- Requests that were sent although the policy forbade it.
-- store: inline

with suspects as (
    select *
    from judged_calls
    where
        call_kind = 'turn' and was_sent is not false and policy_mode = 'enforce'
        and (
            greatest(estimated_tokens, post_tokens, actual_tokens) > least(compact_tokens, limit_tokens)
            or error_class <> 'none' or quality_anchor_status = 'fail' or is_unapproved or compaction_triggered
        )
),

-- An actual may pass a threshold by the estimator's accepted error without anybody being at fault.
placed as (
    select
        suspects.*,
        case
            when turn_sequence.call_id is not null then turn_sequence.sent_estimate_tokens
            else coalesce(suspects.post_tokens, suspects.estimated_tokens)
        end as sent_estimate_tokens,
        suspects.actual_tokens / (1 + settings.tolerance) as least_tokens,
        turn_sequence.previous_input_tokens / (1 + settings.tolerance) as least_previous_tokens,
        compaction_turns.stream_id is not null as has_compaction,
        coalesce(compaction_turns.is_failed, false) as has_failed_compaction,
        suspects.error_class in ('counter_unavailable', 'compaction_failed', 'post_count_high', 'quality_anchor_failed')
        or coalesce(suspects.quality_anchor_status = 'fail', false) as has_failed,
        -- An answer that was refused, or replaced by a retry, is not one that the conversation went on with.
        coalesce(turn_sequence.is_last_attempt, true)
        and coalesce(suspects.result in ('completed', 'incomplete', 'other'), true) as was_kept
    from suspects
    cross join settings
    left join turn_sequence on suspects.call_id = turn_sequence.call_id
    left join compaction_turns
        on suspects.stream_id = compaction_turns.stream_id and suspects.turn_order = compaction_turns.turn_order
),

rules as (
    select 'sent_above_stop' as finding
    union all
    select 'no_headroom' as finding
    union all
    select 'not_compacted' as finding
    union all
    select 'continued_after_failure' as finding
    union all
    select 'unapproved_model' as finding
),

tested as (
    select
        placed.*,
        rules.finding,
        case rules.finding
            when 'sent_above_stop' then placed.stop_tokens
            when 'no_headroom' then placed.room_tokens
            when 'not_compacted' then placed.compact_tokens
        end as threshold_tokens
    from placed
    cross join rules
)

select
    stream_id,
    day,
    workload,
    team,
    conversation_ref,
    stream,
    turn_order,
    model,
    policy_version,
    finding,
    case
        when sent_estimate_tokens > threshold_tokens then sent_estimate_tokens
        else coalesce(actual_tokens, sent_estimate_tokens)
    end as tokens,
    threshold_tokens,
    case when finding = 'not_compacted' and estimated_tokens is null then 'inferred' else 'measured' end as basis
from tested
where
    (was_sent or finding = 'not_compacted')
    and case finding
        -- With no count before sending, an application learns of the size one turn later.
        when 'not_compacted'
            then not (has_compaction or has_failed or took_fallback)
                and coalesce(
                    estimated_tokens, least(least_tokens, coalesce(least_previous_tokens, 0))
                ) > threshold_tokens
        when 'continued_after_failure'
            then was_kept and not took_fallback and (has_failed or (
                    has_failed_compaction and error_class = 'none' and quality_anchor_status is distinct from 'pass'
                    and coalesce(coalesce(estimated_tokens, actual_tokens) >= compact_tokens, true)
                ))
        -- Subagents, embeddings and lone calls beside the conversations may use models of their own.
        when 'unapproved_model'
            then is_unapproved and stream = 'main' and not took_fallback and lower(model) not like '%embed%'
                and coalesce(conversation_ref, policy_version) is not null
        else greatest(sent_estimate_tokens, least_tokens) > threshold_tokens
    end
