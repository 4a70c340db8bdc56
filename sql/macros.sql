-- Small functions that models share. They are stored in the ledger, so a model pastes into a DuckDB shell.

-- An id that depends only on the text it is made from.
create or replace macro stable_id(key) as cast(md5_number(key) as uuid);

-- The same as a number, for ids that every call carries.
create or replace macro stable_number(key) as cast(md5_number_lower(key) >> 1 as bigint);

-- A name as fact_names holds it. hash() alone would give every missing name the same number.
create or replace macro name_hash(name) as case when name is not null then hash(name) end;

-- A row of span_links as a member of a slice. Below zero, so that it is never a fact's id.
create or replace macro link_id(link) as
-1 - cast(hash(link.trace_ref, link.span_key, link.parent_key, link.conversation_ref) >> 1 as bigint);

-- A short id for an incident, such as bias-3f9a0c12de.
create or replace macro incident_id(kind, seed) as kind || '-' || left(md5(seed), 10);

-- A model name without its date: claude-haiku-4-5-20251001 and gpt-4o-2024-08-06 lose their endings.
create or replace macro undated(model) as regexp_replace(lower(model), '[-@]20\d\d-?\d\d-?\d\d$', '');

-- Whether a model named in the settings is this one. A response drops the router's prefix and resolves `-latest`.
create or replace macro covers(stated, model) as
lower(stated) in (lower(model), undated(model))
or regexp_replace(regexp_replace(lower(stated), '^.*/', ''), '-latest$', '') in (lower(model), undated(model));

-- Providers' words for the tier that has no discount or surcharge.
create or replace macro tier_name(tier) as
case
    when lower(tier) in ('default', 'auto', 'on_demand', 'unspecified') then 'standard'
    else lower(tier)
end;

-- The disjoint classes that a call is billed in. Each call_quantities() list is in this order.
create or replace macro token_classes() as [
    'input', 'cache_read', 'cache_write', 'cache_write_long', 'audio_input', 'audio_cache_read', 'output', 'reasoning',
    'audio_output', 'tool', 'web_search', 'file_search', 'request', 'image_output'
];

-- How much of each class a row of priced_calls has, or a sum of such rows.
create or replace macro call_quantities(usage) as [
    usage.uncached_tokens - coalesce(usage.audio_input_tokens - usage.cached_audio_tokens, 0),
    usage.cache_read_tokens - coalesce(usage.cached_audio_tokens, 0),
    usage.cache_write_tokens,
    usage.cache_write_long_tokens,
    usage.audio_input_tokens - usage.cached_audio_tokens,
    usage.cached_audio_tokens,
    usage.output_tokens - coalesce(usage.reasoning_tokens, 0) - coalesce(usage.audio_output_tokens, 0)
    - coalesce(usage.image_output_tokens, 0),
    usage.reasoning_tokens,
    usage.audio_output_tokens,
    usage.tool_tokens,
    usage.web_searches,
    usage.file_searches,
    usage.requests,
    usage.image_output_tokens
];

-- Charged per use, not per token.
create or replace macro is_fee(token_class) as token_class in ('web_search', 'file_search', 'request');

-- Tool tokens and requests are free unless a rate says otherwise.
create or replace macro is_billable(token_class, quantity, rate) as
quantity > 0 and (rate is not null or token_class not in ('tool', 'request'));

create or replace macro rate_source(has_actual, uses_contract, uses_list, unpriced_tokens) as
case
    when not has_actual then null
    when uses_contract and uses_list then 'contract+list'
    when uses_contract then 'contract'
    when uses_list then 'list'
    when unpriced_tokens > 0 then 'unpriced'
    else 'no_tokens'
end;

-- Dividing a decimal gives a float. A second pass over the exact remainder restores all 18 places.
create or replace macro divide_money(amount, divisor) as
cast(
    cast(amount / divisor as decimal(28, 8))
    + cast((amount - cast(amount / divisor as decimal(28, 8)) * divisor) / divisor as decimal(28, 18))
    as decimal(38, 18)
);

-- A part of `whole`, once that has become `new_whole`. Exact when it has not changed.
create or replace macro rescale(part, whole, new_whole) as
case
    when whole = new_whole then part
    when whole > 0 then cast(cast(part / whole * new_whole as decimal(32, 12)) as decimal(38, 18))
end;

-- Nothing for no tokens, and unknown for tokens with no rate.
create or replace macro class_cost(tokens, rate) as case when tokens > 0 then tokens * rate else 0 end;

-- What the first `tokens` of a prompt cost, with its classes laid out as read | long write | write | uncached.
-- Audio is the last of what was read and the last of what was not. `prompt` holds each class's end and rate.
create or replace macro prefix_cost(tokens, prompt) as
case
    -- The two common cases need one wide multiplication.
    when tokens <= prompt.text_read_end then tokens * prompt.read_rate
    when prompt.write_end = 0 and tokens <= prompt.text_end then tokens * prompt.input_rate
    else
        prompt.text_read_end * prompt.read_rate
        + class_cost(least(tokens, prompt.read_end) - prompt.text_read_end, prompt.audio_read_rate)
        + class_cost(least(tokens, prompt.long_end) - prompt.read_end, prompt.long_rate)
        + class_cost(least(tokens, prompt.write_end) - prompt.long_end, prompt.write_rate)
        + class_cost(least(tokens, prompt.text_end) - prompt.write_end, prompt.input_rate)
        + class_cost(tokens - prompt.text_end, prompt.audio_rate)
end;

-- floor(part × actual / estimate), with the actual in two halves: the plain product can overflow a bigint.
create or replace macro scale_tokens(part, actual, estimate) as
case
    when part > estimate then actual
    else
        (part * (actual // 65536)) // estimate * 65536
        + ((part * (actual // 65536)) % estimate * 65536 + part * (actual % 65536)) // estimate
end;

-- A retry, or an answer that failed its quality anchor. On a compaction's turn, its cost is the compaction's.
create or replace macro is_extra_attempt(retry_count, anchor_status, error_class) as
retry_count > 0
or coalesce(anchor_status = 'fail', false)
or coalesce(error_class = 'quality_anchor_failed' and anchor_status is distinct from 'pass', false);

-- The rate at which a call carried its history: the read rate when warm, else that of its largest other class.
create or replace macro carry_rate(carry_class, read_rate, long_rate, write_rate, input_rate) as
case carry_class
    when 'cache_read' then read_rate
    when 'cache_write_long' then long_rate
    when 'cache_write' then write_rate
    else input_rate
end;

-- The 97.5th percentile of Student's t, by its Cornish-Fisher series: within 0.001 from 4 degrees of freedom.
create or replace macro student_t(degrees) as
1.959964 + 2.372271 / degrees + 2.822499 / power(degrees, 2) + 2.555850 / power(degrees, 3)
+ 1.589534 / power(degrees, 4);

-- How long a provider keeps a cached prefix after its last use, in microseconds.
create or replace macro cache_lifetime_us(provider, is_long) as
cast(60000000 as bigint) * case
    when provider in ('openai', 'azure') and is_long then 720
    when provider in ('openai', 'azure') then 30
    when is_long then 60
    else 5
end;

-- A decimal as text, without the zeros that pad it to its scale.
create or replace macro plain_number(amount) as rtrim(rtrim(cast(amount as varchar), '0'), '.');

-- An id for a display name: "Claude Sonnet 4.6" is claude-sonnet-4-6, and "Claude Haiku 3.5" claude-3-5-haiku.
create or replace macro model_id(name) as
case
    when lower(name) like 'claude %'
        then regexp_replace(
                regexp_replace(trim(split_part(lower(name), '(', 1)), '[ .]+', '-', 'g'),
                '^claude-([a-z]+)-(3(-\d)?)$', 'claude-\2-\1'
            )
    else replace(lower(name), ' ', '-')
end;

-- The name under which a bill and a log meet: the price list's if it has one, without Bedrock's wrapping or a date.
-- OpenAI's listed dates stay, since those versions have prices of their own.
create or replace macro meeting_name(provider, list_model, model) as
case
    when provider in ('openai', 'azure') and list_model is not null then lower(list_model)
    else undated(regexp_replace(
            lower(coalesce(list_model, model)),
            '^(.*/)?([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\.'
            || '(.*?)(-v\d+)?(:\d+)?$', '\4'
        ))
end;

-- The tiers that bills tell apart.
create or replace macro bill_tier(tier) as
case
    when tier like 'priority%' then 'priority'
    when tier like 'flex%' then 'flex'
    when tier = 'batch' then 'batch'
    when tier is not null then 'standard'
end;

-- The classes that bills tell apart.
create or replace macro bill_class(token_class) as
case
    when token_class in ('reasoning', 'audio_output', 'image_output') then 'output'
    when is_fee(token_class) or token_class = 'tool' then 'fee'
    else replace(token_class, 'audio_', '')
end;

-- How much of a difference its neighbour's opposite one cancels.
create or replace macro cancelled(own, other) as
case
    when own > 0 and other < 0 then least(own, -other)
    when own < 0 and other > 0 then greatest(own, -other)
    else 0
end;

-- Within rounding, or a thousandth.
create or replace macro is_about(amount, target, rounding) as abs(amount - target) <= rounding + 0.001 * abs(target);

-- The differences that somebody should look into.
create or replace macro is_gap(cause, reason) as
cause in ('rate', 'unlogged_usage', 'unbilled_usage', 'unexplained') and reason is distinct from 'outside_logs';

-- An erased reference is remembered only by a keyed hash, which also names whatever the conversation logs later.
create or replace macro erased_print(reference) as
cast(stable_number(getvariable('hash_key') || 'erased' || reference) as ubigint);

create or replace macro erased_name(reference) as 'erased-' || lower(hex(erased_print(reference)));
