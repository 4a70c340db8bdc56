-- What the replayed calls really cost, and the part of it that no lever moves: fees, and audio and image output.
-- The first row is the total, and the others are the sections.

select
    calls.section,
    count(*) as calls,
    count(distinct calls.conversation_key) as conversations,
    coalesce(sum(calls.cost), 0) as cost,
    coalesce(sum(
        calls.fee_cost + class_cost(calls.audio_output_tokens, rate_cards.audio_output_rate)
        + class_cost(calls.image_output_tokens, rate_cards.image_output_rate)
    ), 0) as unmoved_cost,
    count(*) filter (where calls.conversation_ref is null) as calls_without_conversation,
    count(*) filter (where calls.cache_read_tokens is null) as calls_without_cache_fields,
    count(*) filter (where calls.call_kind = 'turn') as turns,
    count(calls.tool_result_tokens_estimated) filter (where calls.call_kind = 'turn') as turns_with_tool_results,
    coalesce(sum(calls.cost) filter (where not calls.is_billed_per_token), 0) as prepaid_cost,
    min(calls.day) as first_day,
    max(calls.day) as last_day
from replay_calls as calls
inner join rate_cards on calls.card_id = rate_cards.card_id
where calls.is_counted
group by rollup (calls.section)
order by calls.section nulls first
