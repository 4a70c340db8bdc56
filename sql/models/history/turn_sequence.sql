-- Each sent turn call beside what came before it in its stream.
-- store: scratch

with repeated_turns as (
    select
        stream_id,
        turn_order
    from sent_turns
    group by stream_id, turn_order
    having count(*) > 1
),

-- A later call of the same turn is a retry if it says so or sends no more. Otherwise it is an agent's next step.
superseded as (
    select sent_turns.call_id
    from sent_turns
    inner join repeated_turns
        on sent_turns.stream_id = repeated_turns.stream_id and sent_turns.turn_order = repeated_turns.turn_order
    window
        attempt_order as (
            partition by sent_turns.stream_id, sent_turns.turn_order
            order by sent_turns.retry_count, sent_turns.event_time, sent_turns.call_id
        )
    qualify
        lead(sent_turns.retry_count) over attempt_order > sent_turns.retry_count
        or lead(sent_turns.input_tokens) over attempt_order <= sent_turns.input_tokens
),

attempts as (
    select
        sent_turns.call_id,
        sent_turns.stream_id,
        sent_turns.turn_order,
        sent_turns.retry_count,
        epoch_us(sent_turns.event_time) as event_us,
        call_traffic.traffic_id,
        call_traffic.model_id,
        sent_turns.card_id,
        sent_turns.compaction_triggered,
        sent_turns.actual_basis = 'post_compaction' as is_logged_post,
        sent_turns.input_tokens_estimated,
        sent_turns.post_compaction_tokens_estimated,
        sent_turns.fixed_tokens_estimated,
        sent_turns.new_tokens_estimated,
        sent_turns.attachment_tokens_estimated,
        sent_turns.tool_result_tokens_estimated,
        sent_turns.input_tokens,
        sent_turns.cache_read_tokens,
        sent_turns.input_tokens + coalesce(sent_turns.output_tokens, 0) as context_tokens,
        sent_turns.cache_read_tokens + sent_turns.cache_write_tokens + sent_turns.cache_write_long_tokens
            as cached_tokens,
        case
            when sent_turns.cache_write_long_tokens > sent_turns.cache_write_tokens then true
            when sent_turns.cache_write_tokens > 0 then false
        end as wrote_long,
        superseded.call_id is null as is_last_attempt
    from sent_turns
    inner join call_traffic
        on sent_turns.workload = call_traffic.workload
        and sent_turns.model = call_traffic.model
        and coalesce(sent_turns.policy_version, '') = call_traffic.policy_version
        and cast(date_trunc('month', sent_turns.day) as date) = call_traffic.month
    left join superseded on sent_turns.call_id = superseded.call_id
),

neighboured as (
    select
        * exclude (model_id, cached_tokens, context_tokens),
        row_number() over stream_order as position,
        first_value(input_tokens) over stream_order as opening_tokens,
        first_value(traffic_id) over stream_order as opening_traffic_id,
        event_us - first_value(event_us) over stream_order as age_us,
        -- A retry is not a new turn: only a turn's last attempt is history for the next.
        lag(case when is_last_attempt then turn_order end ignore nulls) over stream_order as previous_turn,
        lag(case when is_last_attempt then input_tokens end ignore nulls) over stream_order as previous_input_tokens,
        lag(case when is_last_attempt then context_tokens end ignore nulls) over stream_order
            as previous_context_tokens,
        lag(cached_tokens) over stream_order as previous_cached_tokens,
        event_us - lag(event_us) over stream_order as idle_us,
        model_id <> lag(model_id) over stream_order as is_model_changed,
        coalesce(lag(wrote_long ignore nulls) over stream_order, false) as had_long_cache,
        coalesce(
            cache_read_tokens > 0
            and 2 * cache_read_tokens >= coalesce(lag(input_tokens) over stream_order, input_tokens),
            false
        ) as is_warm
    from attempts
    window stream_order as (partition by stream_id order by turn_order, retry_count, event_us, call_id)
)

select
    * exclude (
        wrote_long, compaction_triggered, is_logged_post, input_tokens_estimated, post_compaction_tokens_estimated
    ),
    coalesce(wrote_long, had_long_cache) as has_long_cache,
    compaction_triggered and is_logged_post is null as is_basis_inferred,
    -- A compaction turn has two requests, before and after. Unless logged, the actual belongs to the nearer.
    case
        when is_logged_post is not null then is_logged_post
        when compaction_triggered
            then not coalesce(
                    abs(input_tokens - input_tokens_estimated) <= abs(input_tokens - post_compaction_tokens_estimated),
                    10 * input_tokens >= 9 * greatest(input_tokens_estimated, previous_input_tokens),
                    false
                )
    end as is_sent_after,
    case when is_sent_after then post_compaction_tokens_estimated else input_tokens_estimated end
        as sent_estimate_tokens
from neighboured
