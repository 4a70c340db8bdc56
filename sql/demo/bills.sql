-- The text of the demo's bills: every call at its contracted rate, with an overcharge and a logging gap planted.
-- noqa: disable=LT02, RF01, RF02, RF03, AL05, LT01, PRS

with used as (
    select
        cast(left(event_time, 10) as date) as day,
        model,
        -- For three days, a second replica served the assistant without logging.
        if(model = 'gpt-4.1' and day between date '2026-09-16' and date '2026-09-18', 2, 1) as replicas,
        replicas * coalesce(sum(cached_tokens_actual), 0) as cache_read,
        replicas * coalesce(sum(cache_write_tokens_actual), 0) as cache_write,
        replicas * coalesce(sum(input_tokens_actual), 0) - cache_read - cache_write as uncached,
        replicas * coalesce(sum(output_tokens_actual), 0) as output
    from events
    group by day, model
),

rates as (
    select * from read_csv(getvariable('rates_file'), all_varchar = true)
),

priced as (
    select
        used.*,
        -- From 8 September, one model loses its 10% discount.
        if(used.model = 'claude-opus-4-5' and used.day >= date '2026-09-08', 10 / 9, 1) as markup,
        list_transform(
            [rates.input, rates.cache_read, coalesce(rates.cache_write, '0'), rates.output],
            lambda rate, place: [used.uncached, used.cache_read, used.cache_write, used.output][place]
            * cast(cast(rate as double) * markup as decimal(12, 6)) * 0.000001
        ) as costs
    from used
    asof join rates on used.model = rates.model and used.day >= cast(rates.valid_from as date)
),

openai_rows as (
    select
        day,
        concat_ws(
            ',', cast(epoch(day) as bigint), cast(epoch(day + 1) as bigint), plain_amount, 'usd', tokens, 'tokens',
            '"' || model || ', ' || kind || '"'
        ) as text
    from (
        select
            day,
            model,
            unnest(['input', 'cached input', 'output']) as kind,
            unnest([uncached, cache_read, output]) as tokens,
            unnest([costs[1], costs[2], costs[4]]) as plain_amount
        from priced
        where model = 'gpt-4.1'
    ) as items
),

anthropic_buckets as (
    select
        day,
        json_object('starting_at', day || 'T00:00:00Z', 'ending_at', (day + 1) || 'T00:00:00Z') as times,
        list(json_object(
            'model', model, 'uncached_input_tokens', uncached, 'cache_read_input_tokens', cache_read, 'cache_creation',
            json_object('ephemeral_5m_input_tokens', cache_write), 'output_tokens', output
        ) order by model) as usage,
        flatten(list(list_transform(
            [
                'uncached_input_tokens', 'cache_read_input_tokens', 'cache_creation.ephemeral_5m_input_tokens',
                'output_tokens'
            ],
            lambda kind, place: json_object(
                'model', model, 'cost_type', 'tokens', 'token_type', kind, 'currency', 'USD',
                'amount', cast(costs[place] * 100 as varchar)
            )
        ) order by model)) as cost
    from priced
    where model like 'claude%'
    group by day
)

select
    'openai-cost.csv' as file_name,
    'start_time,end_time,amount_value,amount_currency,quantity,quantity_unit,line_item' || chr(10)
    || string_agg(text || chr(10), '' order by day, text) as text
from openai_rows
union all
select
    'anthropic-' || report || '.json' as file_name,
    json_object(
        'data', list(json_merge_patch(times, json_object('results', if(report = 'cost', cost, usage))) order by day),
        'has_more', false
    ) || chr(10) as text
from anthropic_buckets
cross join (values ('usage'), ('cost')) as reports (report)
group by report
union all
-- Google's monthly invoice, at the list price.
select
    'invoices.csv' as file_name,
    'month,provider,model,amount' || chr(10) || string_agg(text, '' order by text) as text
from (
    select
        strftime(day, '%Y-%m') || ',Google,' || model || ','
        || round(sum(uncached * 0.30 + cache_read * 0.03 + output * 2.50) * 0.000001, 2) || chr(10) as text
    from used
    where model = 'gemini-2.5-flash'
    group by strftime(day, '%Y-%m'), model
) as invoices
