-- Each day's usage and cost by class, with the rate and where it came from. Rates are null where there is none.
-- grain: day, workload, team, call_kind, is_billed_per_token, card_id, token_class
-- refresh: day

with totals as (
    select
        day,
        workload,
        team,
        call_kind,
        is_billed_per_token,
        card_id,
        sum(uncached_tokens) as uncached_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cache_write_tokens) as cache_write_tokens,
        sum(cache_write_long_tokens) as cache_write_long_tokens,
        sum(audio_input_tokens) as audio_input_tokens,
        sum(cached_audio_tokens) as cached_audio_tokens,
        sum(output_tokens) as output_tokens,
        sum(reasoning_tokens) as reasoning_tokens,
        sum(audio_output_tokens) as audio_output_tokens,
        sum(image_output_tokens) as image_output_tokens,
        sum(tool_tokens) as tool_tokens,
        sum(web_searches) as web_searches,
        sum(file_searches) as file_searches,
        sum(requests) as requests
    from priced_calls
    where has_actual
    group by day, workload, team, call_kind, is_billed_per_token, card_id
),

entries as (
    select
        day,
        workload,
        team,
        call_kind,
        is_billed_per_token,
        card_id,
        unnest(token_classes()) as token_class,
        unnest(call_quantities(totals)) as quantity
    from totals
    union all
    select
        day,
        workload,
        team,
        call_kind,
        is_billed_per_token,
        card_id,
        token_class,
        quantity
    from pruned_usage
),

by_class as (
    select
        day,
        workload,
        team,
        call_kind,
        is_billed_per_token,
        card_id,
        token_class,
        cast(sum(quantity) as bigint) as quantity
    from entries
    group by day, workload, team, call_kind, is_billed_per_token, card_id, token_class
)

select
    by_class.day,
    by_class.workload,
    by_class.team,
    by_class.call_kind,
    by_class.is_billed_per_token,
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
where is_billable(by_class.token_class, by_class.quantity, card_rates.rate)
