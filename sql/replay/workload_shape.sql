-- A workload's average conversation over its last 30 days with calls that are still stored. Each stream is one.

with turns as (
    select
        calls.stream_id,
        calls.day,
        calls.model,
        rate_cards.service_tier,
        rate_cards.region,
        calls.cost,
        calls.input_tokens,
        calls.output_tokens,
        calls.cache_read_tokens,
        calls.cache_write_tokens,
        calls.cache_write_long_tokens,
        turn_parts.fixed_tokens,
        calls.input_tokens - turn_parts.fixed_tokens - turn_parts.history_tokens - turn_parts.unattributed_tokens
            as new_tokens,
        epoch(calls.event_time)
        - lag(epoch(calls.event_time)) over (partition by calls.stream_id order by calls.event_time) as gap_seconds
    from priced_calls as calls
    inner join turn_parts on calls.call_id = turn_parts.call_id
    inner join rate_cards on calls.card_id = rate_cards.card_id
    where
        calls.workload = getvariable('planned') and calls.retry_count = 0
        and calls.day > (
            select max(spend.day) - 30 from daily_spend as spend
            where spend.workload = getvariable('planned')
        )
)

select
    getvariable('planned') as workload,
    cast(avg(fixed_tokens) as bigint) as system,
    cast(avg(new_tokens) as bigint) as user,
    cast(avg(output_tokens) as bigint) as reply,
    cast(count(*) / count(distinct stream_id) as bigint) as turns,
    cast(count(distinct stream_id) / (max(day) - min(day) + 1) as decimal(18, 2)) as conversations_per_day,
    cast(median(gap_seconds) as bigint) as gap,
    mode(model order by model) as model,
    mode(service_tier order by service_tier) as service_tier,
    mode(region order by region) as region,
    coalesce(2 * sum(cache_read_tokens) > sum(input_tokens), false) as is_cached,
    coalesce(sum(cache_write_long_tokens) > sum(cache_write_tokens), false) as is_long,
    divide_money(sum(cost), count(distinct stream_id)) as cost_per_conversation
from turns
having count(*) > 0
