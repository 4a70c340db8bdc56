-- Events of one awkward shape. A long conversation compacts every 200 turns.

with numbered as (
    select
        number,
        number // getvariable('turns') as conversation,
        number % getvariable('turns') + 1 as turn_number,
        1000 + 40 * (number % getvariable('turns') % 200) + hash(getvariable('seed'), number) % 30 as prompt
    from range(getvariable('events')) as events (number)  -- noqa: AL05
)

select
    strftime(
        timestamp '2026-07-01' + to_microseconds(number * (90 * 86400000000 // getvariable('events'))),
        '%Y-%m-%dT%H:%M:%S.%fZ'
    ) as event_time,
    'workload_' || hash(conversation) % getvariable('workloads') as workload,
    'conv_' || conversation as conversation_ref,
    turn_number,
    'model-' || hash(conversation, 1) % getvariable('models') as model,
    prompt + 20 as input_tokens_estimated,
    prompt as input_tokens_actual,
    prompt // 2 as cached_tokens_actual,
    30 as output_tokens_actual,
    turn_number % 200 = 1 and turn_number > 1 as compaction_triggered,
    0 as retry_count
from numbered
