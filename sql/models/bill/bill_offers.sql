-- What each export or page says of each day or month, and whether it is the one that counts.
-- store: scratch

with slots as (
    select
        export_id,
        page_key,
        provider,
        lane,
        is_long,
        slot,
        min(first_day) as first_day,
        max(last_day) as last_day,
        min(starts_at) as starts_at,
        max(ends_at) as ends_at,
        bool_or(has_more) as has_more,
        coalesce(sum(amount), sum(tokens), 0) as total,
        count(*) as detail,
        sum(hash(charge, model_key, tier, token_class, tokens, amount, rounding)) as content
    from bill_lines
    where is_own_currency
    group by export_id, page_key, provider, lane, is_long, slot
),

-- An hourly page may hold part of a day. Only pages are taken at their word: a table omits its quiet hours.
spans as (
    select
        *,
        max(last_day) over (partition by export_id, provider, lane) as reaches,
        if(page_key = 0, slot, starts_at) as from_at,
        if(page_key = 0, last_day + 1, ends_at) as until_at
    from slots
),

ranked as (
    select
        *,
        row_number() over (
            partition by provider, lane, is_long, slot
            order by until_at - from_at desc, reaches desc, total desc, detail desc, content asc
        ) as place
    from spans
)

select
    ranked.*,
    not exists (
        select 1 from ranked as better
        where
            better.provider = ranked.provider and better.lane = ranked.lane and better.is_long = ranked.is_long
            and better.slot = ranked.slot and better.place < ranked.place
            and better.from_at < ranked.until_at and better.until_at > ranked.from_at
    ) as is_chosen,
    ranked.has_more and not exists (
        select 1 from ranked as later
        where
            later.provider = ranked.provider and later.lane = ranked.lane
            and later.slot = cast(ranked.until_at as date)
            and later.from_at <= ranked.until_at and later.until_at > ranked.until_at
    ) as lacks_next_page
from ranked
