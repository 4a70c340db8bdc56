-- Anthropic's usage block, whichever log wraps it. Its three input counts are disjoint; our input is their sum.
-- noqa: disable=LT01, LT02

-- For counts that a program wrote. Inside a lambda, to_count's patterns would be compiled again for every batch.
create or replace temp macro plain_count(text) as
case
    when try_cast(text as double) = try_cast(text as uinteger) then cast(cast(text as uinteger) as bigint)
    when text is not null then -1
end;

create or replace temp macro anthropic_counts(pass) as {
    'type': pass.type,
    'model': pass.model,
    'input_tokens': plain_count(pass.input_tokens),
    'cache_read_input_tokens': plain_count(pass.cache_read_input_tokens),
    'cache_creation_input_tokens': plain_count(pass.cache_creation_input_tokens),
    'ephemeral_5m_input_tokens': plain_count(pass.cache_creation.ephemeral_5m_input_tokens),
    'ephemeral_1h_input_tokens': plain_count(pass.cache_creation.ephemeral_1h_input_tokens),
    'output_tokens': plain_count(pass.output_tokens)
};

-- Where `iterations` is filled it is the whole bill: the top-level counts leave out the compaction pass.
create or replace temp macro anthropic_entries(usage) as
case
    when len(usage.iterations) > 0 then usage.iterations
    else [{
        'type': 'message',
        'model': null,
        'input_tokens': usage.input_tokens,
        'cache_read_input_tokens': usage.cache_read_input_tokens,
        'cache_creation_input_tokens': usage.cache_creation_input_tokens,
        'cache_creation': usage.cache_creation,
        'output_tokens': usage.output_tokens
    }]
end;

-- The pass that answered is the last message. It takes number 0, like a copy that itemises nothing.
create or replace temp macro anthropic_answer(usage) as
case
    when len(usage.iterations) > 1 then coalesce(
        list_max(list_transform(
            usage.iterations,  -- noqa: PRS
            lambda pass, place: if(pass.type in ('message', 'fallback_message'), place, null)
        )),
        len(usage.iterations)
    )
    else 1
end;

-- Writes whose lifetime is not given have the default one, five minutes.
create or replace temp macro anthropic_writes(counts) as
coalesce(
    counts.cache_creation_input_tokens,
    counts.ephemeral_5m_input_tokens + counts.ephemeral_1h_input_tokens,
    counts.ephemeral_5m_input_tokens,
    counts.ephemeral_1h_input_tokens
);

-- What each pass needs of the whole block.
create or replace temp macro anthropic_block(usage) as {
    'answer': anthropic_answer(usage),
    'pass_count': if(len(usage.iterations) > 1, len(usage.iterations), 0),
    'thinking_tokens': plain_count(usage.output_tokens_details.thinking_tokens),
    'web_searches': usage.server_tool_use.web_search_requests
};

create or replace temp macro anthropic_pass(counts, place, block) as {
    'pass_type': counts.type,
    'pass_model': counts.model,
    'pass_number': if(place = block.answer, 0, place),
    'pass_count': block.pass_count,
    'input_tokens_actual':
        counts.input_tokens + coalesce(counts.cache_read_input_tokens, 0) + coalesce(anthropic_writes(counts), 0),
    'cached_tokens_actual': counts.cache_read_input_tokens,
    'cache_write_tokens_actual': anthropic_writes(counts) - coalesce(counts.ephemeral_1h_input_tokens, 0),
    'cache_write_long_tokens_actual': counts.ephemeral_1h_input_tokens,
    'output_tokens_actual': counts.output_tokens,
    'reasoning_tokens_actual': if(block.pass_count > 0, null, block.thinking_tokens),
    'web_searches_actual': if(place = block.answer, block.web_searches, null),
    'usage_problem': case
        when counts.ephemeral_1h_input_tokens > counts.cache_creation_input_tokens
            then 'is smaller than its one-hour part'
        else count_problem(least(
            counts.input_tokens, counts.cache_read_input_tokens, counts.cache_creation_input_tokens,
            counts.ephemeral_5m_input_tokens, counts.ephemeral_1h_input_tokens, counts.output_tokens
        ))
    end,
    'usage_problem_field': case
        when counts.input_tokens < 0 then 'usage.input_tokens'
        when counts.cache_read_input_tokens < 0 then 'usage.cache_read_input_tokens'
        when counts.output_tokens < 0 then 'usage.output_tokens'
        when least(counts.ephemeral_5m_input_tokens, counts.ephemeral_1h_input_tokens) < 0 then 'usage.cache_creation'
        when counts.cache_creation_input_tokens < coalesce(counts.ephemeral_1h_input_tokens, 0)
            then 'usage.cache_creation_input_tokens'
    end
};

-- For a reader that has other providers' blocks too. A lambda copies all of any column that it mentions.
create or replace temp macro anthropic_passes(usage) as
list_transform(
    [{
        'block': anthropic_block(usage),
        'counts': list_transform(anthropic_entries(usage), lambda pass: anthropic_counts(pass))
    }],
    lambda call: list_transform(call.counts, lambda counts, place: anthropic_pass(counts, place, call.block))  -- noqa
)[1];

-- A pass's counts in the shape of event_counts, or `counts` where the response has no passes.
create or replace temp macro pass_counts(pass, counts) as
case
    when pass is null then counts
    else cast_to_type(struct_insert(
        pass, audio_input_tokens_actual := null, cached_audio_tokens_actual := null, audio_output_tokens_actual := null
    ), counts)
end;

create or replace temp macro anthropic_tier(usage) as if(usage.speed = 'fast', 'fast', usage.service_tier);

create or replace temp macro anthropic_region(usage) as
case when usage.inference_geo not in ('', 'not_available') then usage.inference_geo end;
