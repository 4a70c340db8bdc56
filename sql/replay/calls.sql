-- The calls to replay, each stream in order, as numbers with no nulls. A summarising call precedes its turn.

with cards as (
    select
        card_id,
        cast(row_number() over (order by card_id) - 1 as integer) as card_number
    from rate_cards
),

-- Filtering by day lets a review read only its month.
parts as (
    select *
    from turn_parts
    where getvariable('replay_reads_around') or day between getvariable('replay_since') and getvariable('replay_until')
),

compaction_turns as (
    select distinct
        stream_id,
        turn_number
    from compaction_economics
    where
        getvariable('replay_reads_around')
        or day between getvariable('replay_since') and getvariable('replay_until')
)

select
    calls.conversation_key,
    hash(calls.stream_id) as stream_key,
    coalesce(calls.turn_number, -1) as turn_order,
    cast(calls.call_kind = 'turn' as tinyint) as is_turn,
    cast(least(calls.retry_count, 1000000) as integer) as retry_count,
    epoch_us(calls.event_time) as moment,
    calls.section,
    calls.group_number,
    calls.model_key,
    cards.card_number,
    cast(calls.is_counted as tinyint) as is_counted,
    cast(compaction_turns.stream_id is not null as tinyint) as has_compaction,
    coalesce(calls.input_tokens, 0) as input,
    coalesce(calls.output_tokens, 0) as output,
    coalesce(calls.reasoning_tokens, 0) as reasoning,
    coalesce(calls.audio_output_tokens, 0) + coalesce(calls.image_output_tokens, 0) as media_output,
    coalesce(calls.cache_read_tokens, 0) as read,
    coalesce(calls.cache_write_tokens + calls.cache_write_long_tokens, 0) as written,
    -- A call that only read is taken to have the lifetime that its workload mostly writes with.
    cast(case
        when calls.cache_write_tokens + calls.cache_write_long_tokens > 0
            then calls.cache_write_long_tokens > calls.cache_write_tokens
        else coalesce(calls.cache_read_tokens > 0, false) and calls.writes_long
    end as tinyint) as wrote_long,
    cast(calls.logs_writes as tinyint) as logs_writes,
    coalesce(calls.audio_input_tokens, 0) as audio,
    coalesce(calls.cached_audio_tokens, 0) as read_audio,
    coalesce(parts.fixed_tokens, 0) as fixed,
    cast(coalesce(parts.fixed_source in ('logged', 'policy'), false) as tinyint) as is_fixed_stated,
    coalesce(
        calls.input_tokens - parts.fixed_tokens - parts.history_tokens - parts.unattributed_tokens, 0
    ) as new,
    coalesce(parts.scaled_tool_result_tokens, -1) as tool_results,
    -- A compacted turn has two counts, of which the nearer is that of the request that was sent.
    coalesce(nullif(
        case
            when
                abs(calls.post_compaction_tokens_estimated - calls.input_tokens)
                < abs(calls.input_tokens_estimated - calls.input_tokens) then calls.post_compaction_tokens_estimated
            when calls.post_compaction_tokens_estimated is not null or not calls.compaction_triggered
                then calls.input_tokens_estimated
        end, 0
    ), calls.input_tokens, 0) as estimate,
    case
        when getvariable('replay_shares_cache')
            then coalesce(epoch_us(calls.event_time) - lag(epoch_us(calls.event_time)) over (
                    partition by calls.workload, calls.model order by calls.event_time, calls.call_id
                ), -1)
        else -1
    end as quiet_us
from replay_calls as calls
inner join cards on calls.card_id = cards.card_id
left join parts on calls.call_id = parts.call_id
left join compaction_turns
    on calls.stream_id = compaction_turns.stream_id and calls.turn_number = compaction_turns.turn_number
where
    not getvariable('replay_reads_around') or getvariable('replay_is_all_days') or calls.conversation_key in (
        select asked.conversation_key from replay_calls as asked
        where is_asked_for(asked.day, asked.workload)
    )
order by
    calls.section, calls.conversation_key, stream_key, turn_order, is_turn, calls.retry_count, moment, calls.call_id
