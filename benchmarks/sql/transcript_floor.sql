-- The least that gives tokens by day and model: a row per message, with nothing checked, priced or stored.
-- noqa: disable=LT02, RF01

with messages as (
    select
        any_value(left(timestamp, 10)) as day,
        any_value(message.model) as model,
        max(message.usage.input_tokens) as uncached_tokens,
        max(message.usage.cache_read_input_tokens) as cache_read_tokens,
        max(message.usage.cache_creation_input_tokens) as cache_write_tokens,
        max(message.usage.output_tokens) as output_tokens
    from read_json(
        '.claude/projects/**/*.jsonl',
        format = 'newline_delimited',
        hive_partitioning = false,
        columns = {
            'timestamp': 'varchar',
            'message': 'struct(id varchar, model varchar, usage struct(
                input_tokens bigint,
                cache_read_input_tokens bigint,
                cache_creation_input_tokens bigint,
                output_tokens bigint
            ))'
        }
    )
    where message.id is not null
    group by message.id
)

select
    day,
    model,
    count(*) as calls,
    sum(uncached_tokens) as uncached_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    sum(output_tokens) as output_tokens
from messages
group by day, model
