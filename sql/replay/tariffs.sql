-- Each rate card with all the context bands of its model and time, lowest first, and the provider's cache lifetimes.
-- Cards that agree in these are listed together.

with periods as (
    select
        key_id,
        from_us,
        list([
            input_rate, cache_write_rate, cache_write_long_rate, cache_read_rate, audio_input_rate,
            audio_cache_read_rate, output_rate, reasoning_rate
        ] order by min_tokens) as rates,
        list(max_tokens order by min_tokens) as limits
    from rate_cards
    group by key_id, from_us
),

-- The list gives a class with no price of its own its parent's, which says nothing of what the provider offers.
listed as (
    select
        provider,
        list_model,
        max(per_million) filter (where token_class = 'cache_write')
        > max(per_million) filter (where token_class = 'input') as has_write_price,
        max(per_million) filter (where token_class = 'cache_write_long')
        > max(per_million) filter (where token_class = 'cache_write') as has_long_price
    from list_rates
    group by provider, list_model
),

contracted as (
    select
        card_id,
        bool_or(token_class = 'cache_write') as has_write_price,
        bool_or(token_class = 'cache_write_long') as has_long_price
    from card_rates
    where source = 'contract'
    group by card_id
),

numbered as (
    select
        *,
        row_number() over (order by card_id) - 1 as card_number
    from rate_cards
)

select
    numbered.logged_model,
    numbered.model,
    periods.limits,
    periods.rates,
    cache_lifetime_us(numbered.provider, false) // 1000000 as short_seconds,
    cache_lifetime_us(numbered.provider, true) // 1000000 as long_seconds,
    coalesce(contracted.has_write_price, false) or coalesce(listed.has_write_price, true) as bills_writes,
    coalesce(contracted.has_long_price or listed.has_long_price, false) as offers_long,
    numbered.context_window_tokens as window_tokens,
    numbered.service_tier,
    numbered.region,
    list(numbered.card_number order by numbered.card_number) as card_numbers,
    list(numbered.from_us order by numbered.card_number) as starts_us
from numbered
inner join periods on numbered.key_id = periods.key_id and numbered.from_us = periods.from_us
inner join list_models on numbered.model = list_models.model and numbered.logged_provider = list_models.logged_provider
left join listed on list_models.provider = listed.provider and list_models.list_model = listed.list_model
left join contracted on numbered.card_id = contracted.card_id
group by all
order by all
