-- Every call with its cost: the sum over disjoint classes of tokens times the rate in force.
-- grain: call_id
-- noqa: disable=AM04, RF02

with carded as (
    select
        placed_calls.* exclude (model, provider),
        rate_cards.card_id,
        rate_cards.model,
        rate_cards.provider,
        rate_cards.day,
        placed_calls.input_tokens - coalesce(
            placed_calls.cache_read_tokens + placed_calls.cache_write_tokens + placed_calls.cache_write_long_tokens, 0
        ) as uncached_tokens,
        placed_calls.output_tokens - coalesce(placed_calls.reasoning_tokens, 0) as plain_output_tokens,
        case when placed_calls.has_actual and placed_calls.pass_number = 0 then 1 else 0 end as requests,
        rate_cards.input_rate,
        rate_cards.cache_read_rate,
        rate_cards.cache_write_rate,
        rate_cards.cache_write_long_rate,
        rate_cards.output_rate,
        rate_cards.reasoning_rate,
        rate_cards.tool_rate,
        rate_cards.web_search_rate,
        rate_cards.request_rate,
        rate_cards.is_input_listed,
        rate_cards.is_cache_read_listed,
        rate_cards.is_cache_write_listed,
        rate_cards.is_cache_write_long_listed,
        rate_cards.is_output_listed,
        rate_cards.is_reasoning_listed,
        rate_cards.is_tool_listed,
        rate_cards.is_web_search_listed,
        rate_cards.is_request_listed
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
            input_rate, cache_read_rate, cache_write_rate, cache_write_long_rate, output_rate, reasoning_rate,
            tool_rate, web_search_rate, request_rate, is_input_listed, is_cache_read_listed, is_cache_write_listed,
            is_cache_write_long_listed, is_output_listed, is_reasoning_listed, is_tool_listed, is_web_search_listed,
            is_request_listed, plain_output_tokens, requests
        ),
        coalesce(uncached_tokens * input_rate, 0)
        + coalesce(cache_read_tokens * cache_read_rate, 0)
        + coalesce(cache_write_tokens * cache_write_rate, 0)
        + coalesce(cache_write_long_tokens * cache_write_long_rate, 0) as input_cost,
        coalesce(plain_output_tokens * output_rate, 0)
        + coalesce(reasoning_tokens * reasoning_rate, 0) as output_cost,
        coalesce(tool_tokens * tool_rate, 0)
        + coalesce(web_searches * web_search_rate, 0)
        + coalesce(requests * request_rate, 0) as fee_cost,
        case when input_rate is null then coalesce(uncached_tokens, 0) else 0 end
        + case when cache_read_rate is null then coalesce(cache_read_tokens, 0) else 0 end
        + case when cache_write_rate is null then coalesce(cache_write_tokens, 0) else 0 end
        + case when cache_write_long_rate is null then coalesce(cache_write_long_tokens, 0) else 0 end
        + case when output_rate is null then coalesce(plain_output_tokens, 0) else 0 end
        + case when reasoning_rate is null then coalesce(reasoning_tokens, 0) else 0 end as unpriced_tokens,
        (uncached_tokens > 0 and not is_input_listed)
        or (cache_read_tokens > 0 and not is_cache_read_listed)
        or (cache_write_tokens > 0 and not is_cache_write_listed)
        or (cache_write_long_tokens > 0 and not is_cache_write_long_listed)
        or (plain_output_tokens > 0 and not is_output_listed)
        or (reasoning_tokens > 0 and not is_reasoning_listed)
        or (tool_tokens > 0 and not is_tool_listed)
        or (web_searches > 0 and not is_web_search_listed)
        or (requests > 0 and not is_request_listed) as uses_contract,
        (uncached_tokens > 0 and is_input_listed)
        or (cache_read_tokens > 0 and is_cache_read_listed)
        or (cache_write_tokens > 0 and is_cache_write_listed)
        or (cache_write_long_tokens > 0 and is_cache_write_long_listed)
        or (plain_output_tokens > 0 and is_output_listed)
        or (reasoning_tokens > 0 and is_reasoning_listed)
        or (tool_tokens > 0 and is_tool_listed)
        or (web_searches > 0 and is_web_search_listed)
        or (requests > 0 and is_request_listed) as uses_list
    from carded
),

labelled as (
    select
        * exclude (uses_contract, uses_list),
        case
            when not has_actual then null
            when uses_contract and uses_list then 'contract+list'
            when uses_contract then 'contract'
            when uses_list then 'list'
            when unpriced_tokens > 0 then 'unpriced'
            else 'no_tokens'
        end as rate_source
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
