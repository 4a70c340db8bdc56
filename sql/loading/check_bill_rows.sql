-- Any bill reader's records, typed, and marked with the first thing wrong with them.

with marked as (
    select
        records.*,
        files.provider as source_provider,
        -- A file uses one decimal mark, so one plain amount settles a 1.234 elsewhere in it.
        max(case when records.amount is not null then proven_mark(bare_number(records.amount)) end)
            over (partition by records.file_id) as file_mark
    from records
    inner join files on records.file_id = files.file_id
),

typed as (
    select
        file_id,
        line,
        is_provisional,
        dropped_names,
        coalesce(is_unfinished, false) as is_unfinished,
        problem,
        page_number,
        coalesce(has_more, false) as has_more,
        report,
        starts,
        ends,
        to_utc(stated(starts), day_first) as starts_at,
        if(stated(ends) is null, starts_at + interval 1 day, to_utc(stated(ends), day_first)) as ends_at,
        lower(coalesce(to_label(provider), source_provider)) as provider,
        account_kind || ':' || case when stated(account) is not null then keyed_hash(lower(trim(account))) end
            as account_key,
        case when stated(api_key) is not null then 'key:' || keyed_hash(trim(api_key)) end as key_hash,
        charge,
        to_label(model) as model,
        tier_name(to_label(service_tier)) as service_tier,
        lower(to_label(stated(region))) as region,
        case when charge = 'tokens' then token_class end as token_class,
        coalesce(has_special_rate, false) as has_special_rate,
        case when charge = 'tokens' and unit_tokens is not null then stated(quantity) end as quantity_text,
        -- A count of single tokens has no fraction: 1,234 is whole, and 1.234 needs the file's word for it.
        coalesce(file_mark, if(unit_tokens > 1 or contains(quantity_text, ','), '.', null)) as count_mark,
        try_cast(
            try_cast(to_decimal(quantity_text, count_mark) as decimal(26, 12)) * unit_tokens
            - coalesce(list_sum(list_transform(
                less_quantities, lambda part: coalesce(to_decimal(coalesce(stated(part), '0'), '.'), 99999999999999)
            )), 0) as bigint
        ) as tokens,
        stated(amount) as amount_text,
        coalesce(file_mark, if(is_typed and not regexp_matches(amount, '[$£]'), null, '.')) as mark,
        if(is_in_cents, 0.01, 1.00) as scale,
        to_decimal(amount_text, mark) as given_amount,
        to_decimal(stated(list_amount), mark) as given_list_amount,
        coalesce(currency_in(stated(currency)), currency_in(amount_text)) as currency
    from marked
),

checked as (
    select
        *,
        case
            when problem is not null then [null, problem]
            when stated(starts) is null then ['day', 'is missing']
            when starts_at is null then ['day', time_problem(starts)]
            when starts_at not between timestamp '2015-01-01' and getvariable('latest_utc') + interval 32 days
                then ['day', 'is before 2015 or in the future; check its year']
            when ends_at is null or ends_at < starts_at then ['end', 'is not a time after the start']
            when charge = 'tokens' and ends_at > date_trunc('month', starts_at) + interval 1 month
                then ['end', 'is in another month than the start; export by day']
            when provider is null then ['provider', 'is missing; fill it in, or set provider on the source']
            when contains(concat(provider, model), chr(65533)) then ['model', 'is not UTF-8 text; save it as UTF-8']
            when charge = 'nothing' then null
            when report = 'cost' and amount_text is null then ['amount', 'is missing']
            when amount_text is not null and given_amount is null and to_decimal(amount_text, '.') is not null
                then ['amount', 'could have a decimal or a thousands mark; write it as 1234.00 or 1.2340']
            when amount_text is not null and given_amount is null then ['amount', 'is not a number such as 1234.56']
            when abs(given_amount) >= 1e11 then ['amount', 'is 100 billion or more; check it']
            when abs(tokens) >= 1e13 then ['quantity', 'is 10 trillion tokens or more; check it and its unit']
            when quantity_text is not null and (tokens is null or report = 'usage' and tokens < 0)
                then ['quantity', 'is not a count of tokens, or is smaller than its parts; write it as 1234']
        end as rejection
    from typed
),

-- A row of usage is several records, and a page many. They stand or fall together: a part would be a wrong bill.
judged as (
    select
        *,
        min(rejection) over (partition by file_id, line, page_number) as first_rejection
    from checked
    qualify first_rejection is null or row_number() over (partition by file_id, line, page_number) = 1
)

select
    file_id,
    line,
    is_provisional,
    dropped_names,
    is_unfinished,
    page_number,
    has_more,
    report,
    starts_at,
    greatest(ends_at, starts_at + interval 1 second) as ends_at,
    provider,
    account_key,
    key_hash,
    charge,
    model,
    service_tier,
    region,
    token_class,
    has_special_rate,
    tokens,
    cast(given_amount * scale as decimal(38, 18)) as amount,
    cast(given_list_amount * scale as decimal(38, 18)) as list_amount,
    currency,
    first_rejection[1] as reject_field,
    first_rejection[2] as reject_reason
from judged
