-- Small functions that models share. They are stored in the ledger, so a model pastes into a DuckDB shell.

-- An id that depends only on the text it is made from.
create or replace macro stable_id(key) as cast(md5(key) as uuid);

-- A short id for an incident, such as bias-3f9a0c12de.
create or replace macro incident_id(kind, seed) as kind || '-' || left(md5(seed), 10);

-- A model name without its date: claude-haiku-4-5-20251001 and gpt-4o-2024-08-06 lose their endings.
create or replace macro undated(model) as regexp_replace(lower(model), '[-@]20\d\d-?\d\d-?\d\d$', '');

-- Providers' words for the tier that has no discount or surcharge.
create or replace macro tier_name(tier) as
case
    when lower(tier) in ('default', 'auto', 'on_demand', 'unspecified') then 'standard'
    else lower(tier)
end;

-- Dividing a decimal gives a float. A second pass over the exact remainder restores all 18 places.
create or replace macro divide_money(amount, divisor) as
cast(
    cast(amount / divisor as decimal(28, 8))
    + cast((amount - cast(amount / divisor as decimal(28, 8)) * divisor) / divisor as decimal(28, 18))
    as decimal(38, 18)
);

-- What the first `tokens` of a prompt cost, with its classes laid out as read | long write | write | uncached.
create or replace macro prefix_cost(
    tokens, read_end, long_end, write_end, read_rate, long_rate, write_rate, input_rate
) as
case
    -- The two common cases need one wide multiplication, not four.
    when tokens <= read_end then tokens * read_rate
    when write_end = 0 then tokens * input_rate
    else
        read_end * read_rate
        + (least(tokens, long_end) - read_end) * long_rate
        + (least(tokens, write_end) - least(tokens, long_end)) * write_rate
        + (tokens - least(tokens, write_end)) * input_rate
end;

-- floor(part × actual / estimate), with the actual in two halves: the plain product can overflow a bigint.
create or replace macro scale_tokens(part, actual, estimate) as
case
    when part > estimate then actual
    else
        (part * (actual // 65536)) // estimate * 65536
        + ((part * (actual // 65536)) % estimate * 65536 + part * (actual % 65536)) // estimate
end;

-- Nothing for no tokens, and unknown for tokens with no rate.
create or replace macro class_cost(tokens, rate) as case when tokens > 0 then tokens * rate else 0 end;

-- A retry, or an answer that failed its quality anchor. On a compaction's turn, its cost is the compaction's.
create or replace macro is_extra_attempt(retry_count, anchor_status, error_class) as
retry_count > 0 or coalesce(anchor_status = 'fail' or error_class = 'quality_anchor_failed', false);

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
