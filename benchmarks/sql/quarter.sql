-- The sample laid over itself as other conversations, each copy ten minutes on, and moved back by whole quarters.

select
    sample.* replace (
        strftime(
            cast(sample.event_time as timestamp) + to_seconds(601 * copies.number)
            - to_days(91 * getvariable('quarters_ago')),
            '%Y-%m-%dT%H:%M:%SZ'
        ) as event_time,
        'conv_' || left(md5(concat_ws('/', sample.conversation_ref, copies.number, getvariable('quarters_ago'))), 12)
            as conversation_ref
    )
from read_json('sample.jsonl') as sample
cross join range(getvariable('copies')) as copies (number)
order by 1
