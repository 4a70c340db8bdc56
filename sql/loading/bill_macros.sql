-- What the readers of bills share.
-- noqa: disable=LT02, PRS

create or replace temp macro stated(text) as
case when trim(text) not in ('', '--') then filled(text) end;

-- An amount without its currency, its sign and the marks that can only group digits.
create or replace temp macro bare_number(text) as
regexp_replace(text, '(?i)^\s*[a-z]{3}|[a-z]{3}\s*$|us\$|[\s\p{Zs}$€£¥''’()]|^[-−–+]|-$', '', 'g');

-- The decimal mark, where a number proves it. 1.234 and 1,234 prove nothing.
create or replace temp macro proven_mark(digits) as
case
    when regexp_full_match(digits, '[1-9]\d{0,2}[.,]\d{3}') then null
    when regexp_full_match(digits, '(\d*|\d{1,3}(,\d{2,3})+)\.\d+([eE][-+]?\d+)?|\d{1,3}(,\d{3}){2,}') then '.'
    when regexp_full_match(digits, '(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?|\d{1,3}(\.\d{3}){2,}') then ','
end;

create or replace temp macro plain_decimal(digits) as
case
    when regexp_full_match(digits, '-?(0+\.?0*[eE][-+]?\d+|[\d.]+[eE]-\d{3,})') then 0
    when regexp_full_match(digits, '-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?') then try_cast(digits as decimal(32, 18))
end;

-- Null for what is no number, and for 1.234 where `mark` does not say what the dot is.
create or replace temp macro to_decimal(text, mark) as
case
    when text is null then null
    when regexp_full_match(text, '-?(\d+|0\.\d+|\d+\.(\d\d?|\d{4,}))') then try_cast(text as decimal(32, 18))
    else list_transform([ltrim(bare_number(text), '-−')], lambda digits: plain_decimal(
        if(regexp_matches(text, '^[^\d]*[-−–(]|-\s*$'), '-', '') || case
            when not regexp_matches(digits, '[.,]') then digits
            when coalesce(proven_mark(digits), if(regexp_full_match(digits, '\d+[.,]\d+'), mark, null)) = '.'
                then replace(digits, ',', '')
            when coalesce(proven_mark(digits), if(regexp_full_match(digits, '\d+[.,]\d+'), mark, null)) = ','
                then replace(replace(digits, '.', ''), ',', '.')
        end
    ))[1]
end;

create or replace temp macro currency_in(text) as
case
    when not regexp_matches(text, '[^\d.,eE+-]') then null
    when regexp_matches(text, '(?i)[a-z]{3}') then upper(regexp_extract(text, '(?i)[a-z]{3}'))
    when contains(text, '€') then 'EUR'
    when contains(text, '£') then 'GBP'
    when contains(text, '¥') then 'JPY'
    when contains(text, '$') then '$'
end;

-- The first day of a month written as 2026-08, 08/2026 or August 2026.
create or replace temp macro to_month(text) as
case when regexp_matches(text, '(?i)^(\d{4}[ /.-]\d\d?|\d\d?[ /.-]\d{4}|[a-z]+[ .,-]+(\d\d|\d{4}))$') then
    cast(try_strptime(regexp_replace(text, '[ /.,-]+', ' '), ['%b %y', '%m %Y', '%Y %m', '%b %Y', '%B %Y']) as date)
end;

create or replace temp macro to_utc(text, day_first) as
to_instant(to_iso_time(text, day_first), 'UTC') at time zone 'UTC';

-- The JSON parser would round a long number to a float, so amounts are put in quotes first.
create or replace temp macro parsed_page(text) as
try(from_json(
    regexp_replace(ltrim(text, chr(65279)), '("(?:value|amount|list_amount)"\s*:\s*)(-?\d[\d.eE+-]*)', '\1"\2"', 'g'),
    getvariable('structure')
));

-- The class that a provider's words name. The cache kinds contain "input", so they come first.
create or replace temp macro named_class(words) as
case
    when regexp_matches(words, '(?i)cache.?(write|creation).*(1h|12h|long$)') then 'cache_write_long'
    when regexp_matches(words, '(?i)cache.?(write|creation)') then 'cache_write'
    when regexp_matches(words, '(?i)uncached|no_cache') then 'input'
    when regexp_matches(words, '(?i)cache') then 'cache_read'
    when regexp_matches(words, '(?i)output|reasoning') then 'output'
    when regexp_matches(words, '(?i)input') then 'input'
end;

create or replace temp macro named_tier(words) as
nullif(lower(regexp_extract(words, '(?i)batch|flex|priority')), '');

create or replace temp macro names_special_rate(words) as
regexp_matches(words, '(?i)long.?(context|ctx)|200k.?1m|>\s*200k|audio|image|fast');

-- The charge that a line's own name gives away, where it is not for tokens.
create or replace temp macro named_charge(words) as
case
    when regexp_matches(words, '(?i)\b(tax(es)?|vat|gst)\b') then 'tax'
    when regexp_matches(words, '(?i)\b(credits?|refunds?)\b|discount') then 'credit'
    when regexp_matches(words, '(?i)(web|file)[ _]search|tool calls|code[ _](execution|interpreter)') then 'tool'
    when regexp_matches(words, '(?i)\b(storage|support|seats?|subscription|other|fees?)\b') then 'other'
    when regexp_matches(words, '(?i)adjustment|purchase') then 'adjustment'
end;

-- How many tokens one unit is: Tokens, 1K tokens, 1000_tokens, 1000000 Tokens.
create or replace temp macro tokens_in(unit) as
case
    when regexp_full_match(unit, '(?i)tokens?') then 1
    when regexp_full_match(unit, '(?i)(1 ?k|thousand)[ _]tokens') then 1000
    when regexp_full_match(unit, '(?i)(1 ?m|million)[ _]tokens') then 1000000
    when regexp_full_match(unit, '(?i)[\d,]{1,11}[ _]tokens')
        then try_cast(regexp_replace(unit, '\D', '', 'g') as bigint)
end;

-- A row of usage as one entry per class. `counts` is in the order of the classes below.
create or replace temp macro class_entries(counts) as
list_transform(
    ['input', 'cache_read', 'cache_write', 'cache_write_long', 'output'],
    lambda name, place: { 'name': name, 'place': place, 'quantity': counts[place] }
);

-- OpenAI's line item: [tier | ]model[ modality], kind[, long context].
create or replace temp macro line_item_parts(line_item) as
regexp_extract(line_item, '^(?:([^|]+?) *\| *)?([^ ,|]+)[^,]*, *([^,]+)', ['tier', 'model', 'kind']);

-- OpenAI's pages and dashboard files have the same fields. `results` is the name of either's rows.
create or replace temp macro openai_records(results) as table
with entries as (
    select
        *,
        line_item_parts(line_item) as item,
        unnest(case
            when report = 'usage' and stated(input_tokens) is not null then class_entries([
                input_tokens, input_cached_tokens, input_cache_write_tokens, input_cache_write_12h_tokens, output_tokens
            ])
            else [null]
        end) as entry
    from query_table(results)
),

classed as (
    select
        *,
        case
            when report = 'usage' then entry.name
            else coalesce(named_class(token_type), named_class(item.kind))
        end as token_class
    from entries
)

select
    file_id, line, is_provisional, is_unfinished, day_first, problem, page_number, has_more, report, starts, ends,
    token_class, amount, list_amount, currency,
    'openai' as provider,
    if(stated(project_id) is null, 'organization', 'project') as account_kind,
    coalesce(stated(project_id), organization_id) as account,
    api_key_id as api_key,
    case
        when coalesce(entry.name, stated(amount), stated(line_item)) is null then 'nothing'
        when token_class is not null or stated(line_item) is null or token_type = 'total' then 'tokens'
        else coalesce(named_charge(line_item), 'other')
    end as charge,
    coalesce(stated(model), case when token_class is not null then stated(item.model) end) as model,
    case
        when lower(batch) = 'true' then 'batch'
        when stated(line_item) is not null then coalesce(named_tier(item.tier), 'standard')
        else stated(service_tier)
    end as service_tier,
    names_special_rate(line_item) as has_special_rate,
    if(report = 'usage', entry.quantity, quantity) as quantity,
    if(report = 'usage', 1, tokens_in(stated(quantity_unit))) as unit_tokens,
    -- The input count includes the cache, and the write count the long writes.
    case
        when entry.name = 'input' then [input_cached_tokens, input_cache_write_tokens]
        when entry.name = 'cache_write' then [input_cache_write_12h_tokens]
    end as less_quantities
from classed;

-- Marketplace rows name the model in the product; Amazon's own, in the usage type (USE1-NovaPro-input-tokens).
create or replace temp macro bedrock_model(usage_type, product_name) as
case
    when contains(lower(product_name), 'bedrock edition') then trim(split_part(product_name, '(', 1))
    when not contains(usage_type, 'MP:') then nullif(lower(regexp_replace(
        regexp_extract(usage_type, '(?i)^[a-z]+\d*-(.+?)-(cache|input|output)', 1), '([a-z\d])([A-Z])', '\1-\2', 'g'
    )), '')
end;

create or replace temp macro bedrock_class(usage_type) as
case when contains(lower(usage_type), 'token') then named_class(usage_type) end;

create or replace temp macro bedrock_unit(usage_type, unit) as
coalesce(tokens_in(stated(unit)), if(contains(usage_type, 'MP:'), 1000000, 1000));

-- Each result of each bucket of each page in `json_records`. A quiet bucket gives one row with no result.
create or replace temp macro page_results(records) as table
with pages as (
    select
        * exclude (record),
        decode(record, 'replace') as text,
        parsed_page(text) as page,
        row_number() over () as page_number
    from query_table(records)
    where problem is not null or not is_blank_line(text)
),

buckets as (
    select
        * exclude (text, page, problem),
        coalesce(problem, if(page.data is null, 'is not a whole page of the report; export it again', null)) as problem,
        page.has_more = 'true' as has_more,
        unnest(coalesce(page.data, [null])) as bucket
    from pages
),

results as (
    select
        * exclude (bucket),
        struct_update(bucket, results := null) as bucket,
        unnest(if(len(bucket.results) > 0, bucket.results, [null])) as result
    from buckets
),

-- A quiet bucket belongs to the report of its page, or failing that of its file.
reported as (
    select
        *,
        case when result.amount is not null then 'cost' when result is not null then 'usage' end as own_report,
        coalesce(
            min(own_report) over (partition by page_number), min(own_report) over (partition by file_id)
        ) as report
    from results
)

select *
from reported
where report is not null or problem is not null;
