-- A sheet typed from an invoice: day or month, provider, model, amount.

with dated as (
    select
        *,
        coalesce(stated(day), stated(month)) as period,
        -- A spreadsheet turns a typed month into its first day.
        coalesce(
            to_month(period),
            case when stated(day) is null then date_trunc('month', to_utc(period, day_first)) end
        ) as month_start,
        coalesce(stated(amount), stated(amount_usd), stated(amount_eur), stated(amount_gbp)) as amount_text,
        regexp_matches(
            concat_ws('|', period, stated(provider), stated(model)), '(?i)(^|\|)(sub|grand )?-?(total|sum)([\s:|]|$)'
        ) as is_total
    from table_records
)

select
    file_id,
    line,
    is_provisional,
    is_unfinished,
    day_first,
    problem,
    'cost' as report,
    coalesce(cast(month_start as varchar), period) as starts,
    cast(month_start + interval 1 month as varchar) as ends,
    stated(provider) as provider,
    -- An id such as support-bot-v2 is a model, whatever words it contains.
    if(regexp_full_match(stated(model), '\S+[-:/]\S+'), 'tokens', coalesce(named_charge(model), 'tokens')) as charge,
    case
        when charge = 'tokens' and not is_total and lower(stated(model)) not in ('all', 'all models') then stated(model)
    end as model,
    amount_text as amount,
    case
        when stated(currency) is not null then currency
        when stated(amount_usd) is not null then '$'
        when stated(amount_eur) is not null then 'EUR'
        when stated(amount_gbp) is not null then 'GBP'
    end as currency,
    true as is_typed
from dated
-- A total counts only where it is all that the sheet says of a provider's period.
qualify
    not is_total
    or period is not null and stated(dated.provider) is not null
    and regexp_matches(dated.model, '(?i)^\s*(total|sum)')
    and bool_and(is_total) over (partition by file_id, lower(stated(dated.provider)), left(starts, 7))
