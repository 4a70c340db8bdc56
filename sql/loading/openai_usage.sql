-- OpenAI's usage block in all its spellings: Chat Completions, Responses and LiteLLM.
-- Input includes cache reads and writes, and output includes reasoning. Names in one coalesce are aliases.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro openai_lifetimes(usage) as
coalesce(
    usage.input_tokens_details.cache_write_tokens_details.ttl_12h_tokens,
    usage.input_tokens_details.cache_write_tokens_details.ttl_30m_tokens,
    usage.prompt_tokens_details.cache_creation_token_details.ephemeral_5m_input_tokens,
    usage.prompt_tokens_details.cache_creation_token_details.ephemeral_30m_input_tokens,
    usage.prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens,
    usage.prompt_tokens_details.cache_creation_token_details.ephemeral_12h_input_tokens
);

create or replace temp macro openai_writes(usage) as
whole(coalesce(
    usage.input_tokens_details.cache_write_tokens, usage.prompt_tokens_details.cache_write_tokens,
    usage.prompt_tokens_details.cache_creation_tokens, usage.cache_creation_input_tokens
));

-- `ttl` is the lifetime that the request asked for, which stands in for a split that is not given.
create or replace temp macro openai_counts(usage, ttl) as
event_counts(
    whole(coalesce(usage.prompt_tokens, usage.input_tokens)),
    whole(coalesce(
        usage.prompt_tokens_details.cached_tokens, usage.input_tokens_details.cached_tokens,
        usage.cache_read_input_tokens, usage.prompt_cache_hit_tokens
    )),
    openai_writes(usage),
    case
        when openai_lifetimes(usage) is not null
            then part(usage.input_tokens_details.cache_write_tokens_details.ttl_12h_tokens)
            + part(usage.prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens)
            + part(usage.prompt_tokens_details.cache_creation_token_details.ephemeral_12h_input_tokens)
        when ttl = '12h' then openai_writes(usage)
    end,
    whole(coalesce(usage.completion_tokens, usage.output_tokens))
    -- Some compatible APIs count reasoning beside the completion, as their total shows.
    + case
        when
            try_cast(usage.total_tokens as bigint) - try_cast(usage.prompt_tokens as bigint)
            - try_cast(usage.completion_tokens as bigint)
            = try_cast(usage.completion_tokens_details.reasoning_tokens as bigint)
            then part(usage.completion_tokens_details.reasoning_tokens)
        else 0
    end,
    whole(coalesce(
        usage.completion_tokens_details.reasoning_tokens, usage.output_tokens_details.reasoning_tokens
    )),
    whole(usage.prompt_tokens_details.audio_tokens),
    null,
    whole(usage.completion_tokens_details.audio_tokens)
);
