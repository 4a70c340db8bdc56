-- Each day's usage and cost by class, with the rate and where it came from. Rates are null where there is none.
-- grain: day, workload, team, call_kind, card_id, token_class

with totals as (
    select
        day,
        workload,
        team,
        call_kind,
        card_id,
        sum(uncached_tokens) as input,
        sum(cache_read_tokens) as cache_read,
        sum(cache_write_tokens) as cache_write,
        sum(cache_write_long_tokens) as cache_write_long,
        sum(output_tokens - coalesce(reasoning_tokens, 0)) as output,
        sum(reasoning_tokens) as reasoning,
        sum(tool_tokens) as tool,
        sum(web_searches) as web_search,
        count(*) filter (where pass_number = 0) as request
    from priced_calls
    where has_actual
    group by day, workload, team, call_kind, card_id
),

by_class as (
    select
        totals.day,
        totals.workload,
        totals.team,
        totals.call_kind,
        totals.card_id,
        classes.token_class,
        cast(case classes.token_class
            when 'input' then totals.input
            when 'cache_read' then totals.cache_read
            when 'cache_write' then totals.cache_write
            when 'cache_write_long' then totals.cache_write_long
            when 'output' then totals.output
            when 'reasoning' then totals.reasoning
            when 'tool' then totals.tool
            when 'web_search' then totals.web_search
            when 'request' then totals.request
        end as bigint) as quantity
    from totals
    cross join (
        values
        ('input'), ('cache_read'), ('cache_write'), ('cache_write_long'), ('output'), ('reasoning'), ('tool'),
        ('web_search'), ('request')
    ) as classes (token_class)
)

select
    by_class.day,
    by_class.workload,
    by_class.team,
    by_class.call_kind,
    by_class.card_id,
    rate_cards.provider,
    rate_cards.model,
    rate_cards.service_tier,
    nullif(rate_cards.region, '') as region,
    rate_cards.above_tokens,
    by_class.token_class,
    by_class.quantity,
    card_rates.per_million,
    coalesce(card_rates.source, 'unpriced') as rate_source,
    card_rates.contract_line,
    by_class.quantity * card_rates.rate as cost
from by_class
inner join rate_cards on by_class.card_id = rate_cards.card_id
left join card_rates on by_class.card_id = card_rates.card_id and by_class.token_class = card_rates.token_class
-- Tool tokens and requests are free unless a rate says otherwise.
where by_class.quantity > 0 and (card_rates.rate is not null or by_class.token_class not in ('tool', 'request'))
