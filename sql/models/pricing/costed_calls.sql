-- Every call with its cost: the sum over disjoint classes of tokens times the rate in force.
-- store: inline
-- noqa: disable=AM04, RF02

with carded as (
    select
        placed_calls.* exclude (model, provider, pass_number),
        rate_cards.card_id,
        rate_cards.model,
        rate_cards.provider,
        rate_cards.day,
        placed_calls.input_tokens - coalesce(
            placed_calls.cache_read_tokens + placed_calls.cache_write_tokens + placed_calls.cache_write_long_tokens, 0
        ) as uncached_tokens,
        placed_calls.audio_input_tokens - placed_calls.cached_audio_tokens as fresh_audio_tokens,
        placed_calls.cache_read_tokens - coalesce(placed_calls.cached_audio_tokens, 0) as text_read_tokens,
        placed_calls.output_tokens - coalesce(placed_calls.reasoning_tokens, 0)
        - coalesce(placed_calls.audio_output_tokens, 0)
        - coalesce(placed_calls.image_output_tokens, 0) as text_output_tokens,
        cast(placed_calls.has_actual and placed_calls.pass_number = 0 as tinyint) as requests,
        rate_cards.input_rate,
        rate_cards.cache_read_rate,
        rate_cards.cache_write_rate,
        rate_cards.cache_write_long_rate,
        rate_cards.audio_input_rate,
        rate_cards.audio_cache_read_rate,
        rate_cards.output_rate,
        rate_cards.reasoning_rate,
        rate_cards.audio_output_rate,
        rate_cards.image_output_rate,
        rate_cards.tool_rate,
        rate_cards.web_search_rate,
        rate_cards.file_search_rate,
        rate_cards.request_rate,
        rate_cards.contract_classes,
        rate_cards.list_classes
    from placed_calls
    -- Above a band's threshold the whole request takes the higher rates.
    inner join rate_cards
        on placed_calls.model = rate_cards.logged_model
        and coalesce(placed_calls.provider, '') = rate_cards.logged_provider
        and placed_calls.service_tier = rate_cards.service_tier
        and coalesce(placed_calls.region, '') = rate_cards.region
        and epoch_us(placed_calls.event_time) // 86400000000 = rate_cards.utc_day
        and epoch_us(placed_calls.event_time) >= rate_cards.from_us
        and epoch_us(placed_calls.event_time) < rate_cards.until_us
        and coalesce(placed_calls.input_tokens, 0) between rate_cards.min_tokens and rate_cards.max_tokens
    where placed_calls.call_kind <> 'marker'
),

costed as (
    select
        * exclude (
            input_rate, cache_read_rate, cache_write_rate, cache_write_long_rate, audio_input_rate,
            audio_cache_read_rate, output_rate, reasoning_rate, audio_output_rate, tool_rate, web_search_rate,
            image_output_rate, file_search_rate, request_rate, fresh_audio_tokens, text_read_tokens, text_output_tokens
        ),
        uncached_tokens - coalesce(fresh_audio_tokens, 0) as text_input_tokens,
        coalesce(text_input_tokens * input_rate, 0)
        + coalesce(text_read_tokens * cache_read_rate, 0)
        + coalesce(cache_write_tokens * cache_write_rate, 0)
        + coalesce(cache_write_long_tokens * cache_write_long_rate, 0)
        + coalesce(fresh_audio_tokens * audio_input_rate, 0)
        + coalesce(cached_audio_tokens * audio_cache_read_rate, 0) as input_cost,
        coalesce(text_output_tokens * output_rate, 0)
        + coalesce(reasoning_tokens * reasoning_rate, 0)
        + coalesce(audio_output_tokens * audio_output_rate, 0)
        + coalesce(image_output_tokens * image_output_rate, 0) as output_cost,
        coalesce(tool_tokens * tool_rate, 0)
        + coalesce(web_searches * web_search_rate, 0)
        + coalesce(file_searches * file_search_rate, 0)
        + coalesce(requests * request_rate, 0) as fee_cost,
        case when input_rate is null then coalesce(text_input_tokens, 0) else 0 end
        + case when cache_read_rate is null then coalesce(text_read_tokens, 0) else 0 end
        + case when cache_write_rate is null then coalesce(cache_write_tokens, 0) else 0 end
        + case when cache_write_long_rate is null then coalesce(cache_write_long_tokens, 0) else 0 end
        + case when audio_input_rate is null then coalesce(fresh_audio_tokens, 0) else 0 end
        + case when audio_cache_read_rate is null then coalesce(cached_audio_tokens, 0) else 0 end
        + case when output_rate is null then coalesce(text_output_tokens, 0) else 0 end
        + case when reasoning_rate is null then coalesce(reasoning_tokens, 0) else 0 end
        + case when audio_output_rate is null then coalesce(audio_output_tokens, 0) else 0 end
        + case when image_output_rate is null then coalesce(image_output_tokens, 0) else 0 end as unpriced_tokens,
        case when text_input_tokens > 0 then 1 else 0 end
        + case when text_read_tokens > 0 then 2 else 0 end
        + case when cache_write_tokens > 0 then 4 else 0 end
        + case when cache_write_long_tokens > 0 then 8 else 0 end
        + case when fresh_audio_tokens > 0 then 16 else 0 end
        + case when cached_audio_tokens > 0 then 32 else 0 end
        + case when text_output_tokens > 0 then 64 else 0 end
        + case when reasoning_tokens > 0 then 128 else 0 end
        + case when audio_output_tokens > 0 then 256 else 0 end
        + case when tool_tokens > 0 then 512 else 0 end
        + case when web_searches > 0 then 1024 else 0 end
        + case when file_searches > 0 then 2048 else 0 end
        + case when requests > 0 then 4096 else 0 end
        + case when image_output_tokens > 0 then 8192 else 0 end as used_classes
    from carded
),

labelled as (
    select
        * exclude (text_input_tokens, used_classes, contract_classes, list_classes),
        rate_source(
            has_actual, (used_classes & contract_classes) > 0, (used_classes & list_classes) > 0, unpriced_tokens
        ) as rate_source
    from costed
)

select
    * exclude (input_cost, output_cost, fee_cost, unpriced_tokens),
    case when has_actual then unpriced_tokens else 0 end as unpriced_tokens,
    -- Unknown is not zero: a call of which nothing could be priced has no cost at all.
    case when rate_source <> 'unpriced' then input_cost + output_cost + fee_cost end as cost,
    case when rate_source <> 'unpriced' then output_cost end as output_cost,
    case when rate_source <> 'unpriced' then fee_cost end as fee_cost
from labelled
