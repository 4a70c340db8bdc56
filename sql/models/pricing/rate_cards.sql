-- All the rates of one cell side by side, per token or per use. Every call has exactly one card.
-- grain: card_id
-- noqa: disable=AM04, RF02

with rates as (
    select
        card_id,
        max(rate) filter (where token_class = 'input') as input_rate,
        max(rate) filter (where token_class = 'cache_read') as cache_read_rate,
        max(rate) filter (where token_class = 'cache_write') as cache_write_rate,
        max(rate) filter (where token_class = 'cache_write_long') as cache_write_long_rate,
        max(rate) filter (where token_class = 'output') as output_rate,
        max(rate) filter (where token_class = 'reasoning') as reasoning_rate,
        max(rate) filter (where token_class = 'tool') as tool_rate,
        max(rate) filter (where token_class = 'web_search') as web_search_rate,
        max(rate) filter (where token_class = 'request') as request_rate,
        bool_or(source = 'list') filter (where token_class = 'input') as is_input_listed,
        bool_or(source = 'list') filter (where token_class = 'cache_read') as is_cache_read_listed,
        bool_or(source = 'list') filter (where token_class = 'cache_write') as is_cache_write_listed,
        bool_or(source = 'list') filter (where token_class = 'cache_write_long') as is_cache_write_long_listed,
        bool_or(source = 'list') filter (where token_class = 'output') as is_output_listed,
        bool_or(source = 'list') filter (where token_class = 'reasoning') as is_reasoning_listed,
        bool_or(source = 'list') filter (where token_class = 'tool') as is_tool_listed,
        bool_or(source = 'list') filter (where token_class = 'web_search') as is_web_search_listed,
        bool_or(source = 'list') filter (where token_class = 'request') as is_request_listed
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
