-- OpenAI's usage block in all its spellings: Chat Completions, Responses and LiteLLM.
-- Input includes cache reads and writes, and output includes reasoning. Names in one `either` are aliases.
-- noqa: disable=LT01, LT02, PRS

-- Each count once, as text: `whole` mentions its argument several times, and each mention of a wide struct is slow.
create or replace temp macro openai_parts(usage) as {
    'prompt': either(usage.prompt_tokens, usage.input_tokens),
    'cached': either(usage.prompt_tokens_details.cached_tokens, either(
        usage.input_tokens_details.cached_tokens, either(usage.cache_read_input_tokens, usage.prompt_cache_hit_tokens)
    )),
    'written': either(usage.input_tokens_details.cache_write_tokens, either(
        usage.prompt_tokens_details.cache_write_tokens,
        either(usage.prompt_tokens_details.cache_creation_tokens, usage.cache_creation_input_tokens)
    )),
    'ttls': usage.input_tokens_details.cache_write_tokens_details,
    'ephemeral': usage.prompt_tokens_details.cache_creation_token_details,
    'reply': either(usage.completion_tokens, usage.output_tokens),
    'chat_reasoning': usage.completion_tokens_details.reasoning_tokens,
    'reasoning': usage.output_tokens_details.reasoning_tokens,
    'chat_total': case when usage.prompt_tokens is not null then usage.total_tokens end,
    'audio_in': usage.prompt_tokens_details.audio_tokens,
    'audio_out': usage.completion_tokens_details.audio_tokens
};

create or replace temp macro openai_lifetimes(parts) as
greatest(
    parts.ttls.ttl_12h_tokens, parts.ttls.ttl_30m_tokens, parts.ephemeral.ephemeral_5m_input_tokens,
    parts.ephemeral.ephemeral_30m_input_tokens, parts.ephemeral.ephemeral_1h_input_tokens,
    parts.ephemeral.ephemeral_12h_input_tokens
);

-- `ttl` is the lifetime that the request asked for, which stands in for a split that is not given.
create or replace temp macro openai_counts(parts, ttl) as
event_counts(
    whole(parts.prompt),
    whole(parts.cached),
    whole(parts.written),
    case
        when openai_lifetimes(parts) is not null
            then part(parts.ttls.ttl_12h_tokens) + part(parts.ephemeral.ephemeral_1h_input_tokens)
            + part(parts.ephemeral.ephemeral_12h_input_tokens)
        when ttl = '12h' then whole(parts.written)
    end,
    whole(parts.reply)
    -- Some compatible APIs count reasoning beside the completion, as their total shows.
    + case
        when parts.chat_reasoning is null then 0
        when
            try_cast(parts.chat_total as bigint) - try_cast(parts.prompt as bigint) - try_cast(parts.reply as bigint)
            = try_cast(parts.chat_reasoning as bigint)
            then part(parts.chat_reasoning)
        else 0
    end,
    whole(either(parts.chat_reasoning, parts.reasoning)),
    whole(parts.audio_in),
    null,
    whole(parts.audio_out)
);
