-- What the written files add up to, by plain sums.

with rates as (
    select distinct
        model,
        input,
        cache_read,
        output
    from read_csv(getvariable('rates'), all_varchar = true)
)

select
    count(*) as calls,
    sum(events.input_tokens_actual) as input_tokens,
    sum(events.cached_tokens_actual) as cache_read_tokens,
    sum(events.output_tokens_actual) as output_tokens,
    0.000001 * sum(
        (events.input_tokens_actual - events.cached_tokens_actual) * cast(rates.input as decimal(9, 4))
        + events.cached_tokens_actual * cast(rates.cache_read as decimal(9, 4))
        + events.output_tokens_actual * cast(rates.output as decimal(9, 4))
    ) as cost,
    count(distinct events.conversation_ref) as conversations,
    count(*) filter (where events.compaction_triggered and events.retry_count = 0) as compactions,
    arg_max(events.conversation_ref, (events.turn_number, events.conversation_ref)) as longest_conversation
from read_json(getvariable('events')) as events
inner join rates on events.model = rates.model
