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

superseded as (
    select sent_turns.call_id
    from sent_turns
    inner join repeated_turns
        on sent_turns.stream_id = repeated_turns.stream_id and sent_turns.turn_order = repeated_turns.turn_order
    qualify row_number() over (
            partition by sent_turns.stream_id, sent_turns.turn_order
            order by sent_turns.retry_count desc, sent_turns.event_time desc, sent_turns.call_id desc
        ) > 1
),

attempts as (
    select
        sent_turns.call_id,
        sent_turns.stream_id,
        sent_turns.turn_order,
        sent_turns.retry_count,
        epoch_us(sent_turns.event_time) as event_us,
        sent_turns.model,
        sent_turns.input_tokens,
        coalesce(sent_turns.cache_read_tokens, 0) as read_tokens,
        sent_turns.cache_read_tokens + sent_turns.cache_write_tokens + sent_turns.cache_write_long_tokens
            as cached_tokens,
        case
            when sent_turns.cache_write_long_tokens > sent_turns.cache_write_tokens then true
            when sent_turns.cache_write_tokens > 0 then false
        end as wrote_long,
        superseded.call_id is null as is_last_attempt,
        -- A retry is not a new turn: only a turn's last attempt is history for the next.
        case when superseded.call_id is null then sent_turns.turn_order end as kept_turn,
        case when superseded.call_id is null then sent_turns.input_tokens end as kept_input_tokens,
        case
            when superseded.call_id is null then sent_turns.input_tokens + coalesce(sent_turns.output_tokens, 0)
        end as kept_context_tokens
    from sent_turns
    left join superseded on sent_turns.call_id = superseded.call_id
)

select
    call_id,
    is_last_attempt,
    row_number() over stream_order as position,
    first_value(input_tokens) over stream_order as opening_tokens,
    first_value(model) over stream_order as opening_model,
    first_value(event_us) over stream_order as opening_us,
    lag(kept_turn ignore nulls) over stream_order as previous_turn,
    lag(kept_input_tokens ignore nulls) over stream_order as previous_input_tokens,
    lag(kept_context_tokens ignore nulls) over stream_order as previous_context_tokens,
    lag(cached_tokens) over stream_order as previous_cached_tokens,
    event_us - lag(event_us) over stream_order as idle_us,
    model <> lag(model) over stream_order as is_model_changed,
    coalesce(lag(wrote_long ignore nulls) over stream_order, false) as had_long_cache,
    coalesce(wrote_long, lag(wrote_long ignore nulls) over stream_order, false) as has_long_cache,
    read_tokens > 0 and 2 * read_tokens >= coalesce(lag(input_tokens) over stream_order, input_tokens) as is_warm
from attempts
window stream_order as (partition by stream_id order by turn_order, retry_count, event_us, call_id)
