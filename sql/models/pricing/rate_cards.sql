-- All the rates of one cell side by side, per token or per use. Every call has exactly one card.
-- grain: card_id
-- governs: day, model, service_tier
-- noqa: disable=AM04, RF02

with rates as (
    select
        card_id,
        max(rate) filter (where token_class = 'input') as input_rate,
        max(rate) filter (where token_class = 'cache_read') as cache_read_rate,
        max(rate) filter (where token_class = 'cache_write') as cache_write_rate,
        max(rate) filter (where token_class = 'cache_write_long') as cache_write_long_rate,
        max(rate) filter (where token_class = 'audio_input') as audio_input_rate,
        max(rate) filter (where token_class = 'audio_cache_read') as audio_cache_read_rate,
        max(rate) filter (where token_class = 'output') as output_rate,
        max(rate) filter (where token_class = 'reasoning') as reasoning_rate,
        max(rate) filter (where token_class = 'audio_output') as audio_output_rate,
        max(rate) filter (where token_class = 'image_output') as image_output_rate,
        max(rate) filter (where token_class = 'tool') as tool_rate,
        max(rate) filter (where token_class = 'web_search') as web_search_rate,
        max(rate) filter (where token_class = 'file_search') as file_search_rate,
        max(rate) filter (where token_class = 'request') as request_rate,
        -- Sets of classes, one bit each in the order of token_classes().
        bit_or(1 << (list_position(token_classes(), token_class) - 1)) filter (where source = 'contract')
            as contract_classes,
        bit_or(1 << (list_position(token_classes(), token_class) - 1)) filter (where source = 'list') as list_classes
    from card_rates
    group by card_id
)

select
    rate_cells.*,
    price_keys.logged_model,
    price_keys.logged_provider,
    price_keys.service_tier,
    price_keys.region,
    price_keys.utc_day,
    price_keys.model,
    list_models.provider,
    list_models.context_window_tokens,
    rates.* exclude (card_id)
from rate_cells
inner join price_keys on rate_cells.key_id = price_keys.key_id
inner join list_models
    on price_keys.model = list_models.model and price_keys.logged_provider = list_models.logged_provider
left join rates on rate_cells.card_id = rates.card_id
