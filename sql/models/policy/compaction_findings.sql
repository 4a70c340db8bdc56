-- Compactions that came too early, came twice or removed nothing.
-- store: inline

with turns as (
    select
        judged_calls.stream_id,
        judged_calls.turn_order,
        min(judged_calls.day) as day,
        min(judged_calls.team) as team,
        min(least(judged_calls.compact_tokens, judged_calls.limit_tokens)) as compact_tokens,
        bool_or(judged_calls.compact_tokens is not null) as has_threshold,
        bool_and(judged_calls.policy_mode = 'enforce') filter (where judged_calls.call_kind = 'turn') as is_enforced,
        bool_and(judged_calls.policy_mode = 'enforce') as are_all_enforced,
        bool_or(judged_calls.took_fallback) as took_fallback,
        max(judged_calls.estimated_tokens) filter (where judged_calls.compaction_triggered) as counted_tokens,
        max(coalesce(judged_calls.estimated_tokens, judged_calls.actual_tokens)) as largest_tokens,
        max(judged_calls.estimated_tokens) filter (where judged_calls.was_sent is not true) as stopped_tokens,
        -- A summary that failed may be asked for again, and a retry repeats the count of the one that was made.
        greatest(
            count(*) filter (
                where judged_calls.call_kind = 'compaction' and judged_calls.actual_tokens is not null
                and judged_calls.error_class = 'none' and coalesce(judged_calls.result, 'completed') = 'completed'
            ),
            count(distinct judged_calls.post_tokens) filter (
                where judged_calls.compaction_triggered and not judged_calls.took_fallback
            )
        ) as summaries
    from judged_calls
    inner join compaction_turns
        on judged_calls.stream_id = compaction_turns.stream_id and judged_calls.turn_order = compaction_turns.turn_order
    group by judged_calls.stream_id, judged_calls.turn_order
),

sized as (
    select
        turns.*,
        sizes.workload,
        sizes.conversation_ref,
        sizes.stream,
        sizes.model,
        sizes.policy_version,
        sizes.is_failed,
        sizes.tokens_after,
        coalesce(turns.counted_tokens, sizes.logged_tokens_before) as logged_before_tokens,
        coalesce(turns.counted_tokens, sizes.logged_tokens_before, greatest(
            turns.stopped_tokens, sizes.tokens_before + coalesce(first_after.new_tokens_estimated, 0)
        )) as before_tokens,
        -- With no count, the request was at most the old context and a new message as large as all that was sent after.
        greatest(turns.largest_tokens, sizes.tokens_before + sizes.tokens_after) * (1 + settings.tolerance)
            as most_before_tokens,
        sizes.logged_tokens_after,
        first_after.input_tokens as sent_tokens,
        first_after.previous_input_tokens,
        coalesce(
            case when first_after.turn_order = turns.turn_order then first_after.sent_estimate_tokens end,
            sizes.logged_tokens_after + coalesce(first_after.new_tokens_estimated, 0)
        ) as expected_tokens
    from turns
    cross join settings
    inner join compaction_sizes as sizes on turns.stream_id = sizes.stream_id and turns.turn_order = sizes.turn_order
    left join turn_sequence as first_after on sizes.first_call_id = first_after.call_id
    where coalesce(turns.is_enforced, turns.are_all_enforced)
),

found as (
    select
        *,
        'compacted_early' as finding,
        before_tokens as tokens,
        compact_tokens as threshold_tokens,
        logged_before_tokens is not null as is_measured
    from sized
    where
        has_threshold and not took_fallback
        and (logged_before_tokens is not null or tokens_after is not null)
        and greatest(largest_tokens, coalesce(logged_before_tokens, most_before_tokens)) < compact_tokens
    union all
    select
        *,
        'compacted_twice' as finding,
        before_tokens as tokens,
        null as threshold_tokens,
        true as is_measured
    from sized
    where summaries > 1
    union all
    select
        *,
        'input_did_not_fall' as finding,
        coalesce(sent_tokens, tokens_after) as tokens,
        before_tokens as threshold_tokens,
        coalesce(logged_tokens_after >= logged_before_tokens, false) as is_measured
    from sized
    where
        not is_failed and not took_fallback
        -- A context well under the threshold was compacted for a large new message, whose size nothing logged.
        and (logged_before_tokens is not null or coalesce(10 * before_tokens >= 9 * compact_tokens, true))
        and (
            tokens_after >= before_tokens
            -- The count fell and the bill did not: the summary was not what was sent.
            or (
                sent_tokens >= previous_input_tokens
                and 10 * sent_tokens >= 9 * before_tokens
                and 4 * sent_tokens > 5 * expected_tokens
            )
        )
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
    tokens,
    threshold_tokens,
    case when is_measured then 'measured' else 'inferred' end as basis
from found
