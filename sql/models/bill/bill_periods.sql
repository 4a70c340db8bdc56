-- The UTC days that each provider's bills cover, and the period within which each is compared.
-- store: scratch

-- A table leaves out its quiet days, so within a month it covers everything between its first and last.
with stretches as (
    select
        provider,
        lane,
        is_long,
        min(first_day) as first_day,
        max(last_day) as last_day
    from bill_offers
    where lane <> 'extra' and (is_chosen or not is_long)
    group by export_id, page_key, provider, lane, is_long, last_day(slot)
),

listed as (
    select
        *,
        cast(unnest(generate_series(first_day, last_day, interval 1 day)) as date) as utc_day
    from stretches
),

cut_days as (
    select distinct
        provider,
        slot as utc_day
    from bill_offers
    where lane = 'usage' and is_chosen and lacks_next_page and until_at < slot + 1
),

days as (
    select
        listed.provider,
        listed.utc_day,
        bool_or(listed.lane = 'cost' and not listed.is_long) as has_daily_cost,
        bool_or(listed.lane = 'usage' and cut_days.utc_day is null) as has_usage,
        min(listed.first_day) filter (where listed.lane = 'cost' and listed.is_long) as invoice_from,
        max(listed.last_day) filter (where listed.lane = 'cost' and listed.is_long) as invoice_to
    from listed
    left join cut_days on listed.provider = cut_days.provider and listed.utc_day = cut_days.utc_day
    group by listed.provider, listed.utc_day
),

-- Daily costs for all of an invoice's days keep their detail; for fewer, the invoice replaces them.
placed as (
    select
        *,
        invoice_from is not null and not bool_and(has_daily_cost) over invoice as is_by_invoice,
        bool_and(has_usage) over invoice as has_usage_throughout,
        -- A usage export that stops in mid-month, before the costs do, was taken during its last day.
        utc_day = max(utc_day) filter (where has_usage) over (partition by provider)
        and utc_day < max(utc_day) over (partition by provider)
        and utc_day < last_day(utc_day) as is_usage_stale
    from days
    window invoice as (partition by provider, invoice_from)
)

select
    provider,
    utc_day,
    if(is_by_invoice, invoice_from, utc_day) as first_day,
    if(is_by_invoice, invoice_to, utc_day) as day,
    is_by_invoice,
    invoice_to,
    has_daily_cost or is_by_invoice as has_cost,
    if(is_by_invoice, has_usage_throughout, has_usage and not (is_usage_stale and has_daily_cost)) as has_usage
from placed
where has_daily_cost or is_by_invoice or placed.has_usage
