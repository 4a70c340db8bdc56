-- Writes a call a day for each model, its rates and its bill, and returns the differences planted.
-- noqa: disable=all

create table used as
select
    date '2025-01-01' + cast(days.number as integer) as day,
    'model-' || models.number as model,
    kinds.kind,
    kinds.rate,
    cast(1000 + hash(getvariable('seed'), day, model, kind) % 5000000 as bigint) as tokens,
    if(model = 'model-1', 1234, 0) as unlogged_tokens,
    if(model = 'model-2', 0.25, 0) * kinds.rate as overcharge
from range(getvariable('days')) as days (number)
cross join range(getvariable('models')) as models (number)
cross join (values ('input', 2.0), ('cached input', 0.2), ('output', 8.0)) as kinds (kind, rate);

copy (select distinct model, 2.0 as input, 0.2 as cache_read, 8.0 as output from used)
to (getvariable('folder') || '/rates.csv');

copy (
    select
        day || 'T12:00:00Z' as event_time,
        model,
        'openai' as provider,
        cast(sum(tokens) filter (where kind <> 'output') as bigint) as input_tokens_actual,
        max(tokens) filter (where kind = 'cached input') as cached_tokens_actual,
        max(tokens) filter (where kind = 'output') as output_tokens_actual
    from used
    group by day, model
) to (getvariable('folder') || '/events.jsonl');

copy (
    select
        cast(epoch(day) as bigint) as start_time,
        start_time + 86400 as end_time,
        (tokens + unlogged_tokens) * (rate + overcharge) * 0.000001 as amount_value,
        'usd' as amount_currency,
        tokens + unlogged_tokens as quantity,
        'tokens' as quantity_unit,
        model || ', ' || kind as line_item
    from used
) to (getvariable('folder') || '/cost.csv');

select 'rate' as cause, cast(sum(tokens * overcharge * 0.000001) as decimal(38, 18)) as amount from used
union all
select 'unlogged_usage' as cause, cast(sum(unlogged_tokens * rate * 0.000001) as decimal(38, 18)) as amount from used;
