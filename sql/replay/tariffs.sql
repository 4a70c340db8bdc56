-- Each rate card with all the context bands of its model and time, lowest first, and the provider's cache lifetimes.
-- Cards that agree in these are listed together.

with periods as (
    select
        key_id,
        from_us,
        list([
            input_rate, cache_write_rate, cache_write_long_rate, cache_read_rate, output_rate, reasoning_rate
        ] order by min_tokens) as rates,
        list(max_tokens order by min_tokens) as limits
    from rate_cards
    group by key_id, from_us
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
    numbered.context_window_tokens,
    numbered.service_tier,
    numbered.region,
    list(numbered.card_number order by numbered.card_number) as card_numbers,
    list(numbered.from_us order by numbered.card_number) as starts_us
from numbered
inner join periods using (key_id, from_us)
group by all
order by all
