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
            concat_ws('|', period, stated(provider), stated(model)),
            '(?i)(^|\|)((sub|grand|invoice|net|gross|monthly|overall)?[ -]?totals?|sum'
            || '|(amount|balance) (due|paid|payable))([\s:|(]|$)| total\|'
        ) or coalesce(lower(stated(model)) = lower(stated(provider)) || ' total', false) as is_total,
        -- "Total tax" is tax; "Total including tax" is not.
        coalesce(regexp_matches(model, '(?i)^\s*(total (tax|vat|gst|credit|discount)|(tax|vat|gst)\b)'), false)
            as is_extra,
        case
            -- An id such as support-bot-v2 is a model, whatever words it contains.
            when is_total and not is_extra or regexp_full_match(stated(model), '\S+[-:/]\S+') then 'tokens'
            else coalesce(named_charge(model), 'tokens')
        end as charge,
        coalesce(regexp_matches(model, '(?i)sub.?total|\b(excl|before|net)'), false) as is_net
    from table_records
),

-- A total counts only where it is all that the sheet says of a provider's tokens, or of its tax, in that month.
counted as (
    select
        *,
        is_total and (
            charge = 'tokens' and not is_net and bool_or(charge <> 'tokens') over invoice
            or count(distinct amount_text) over (partition by file_id, provider, account, period, charge, is_net) > 1
        ) as is_unclear
    from dated
    window
        invoice as (
            partition by
                file_id,
                lower(stated(provider)),
                stated(account),
                left(coalesce(cast(month_start as varchar), period), 7)
        )
    qualify
        not is_total
        or period is not null and stated(provider) is not null and stated(model) is not null
        and not regexp_matches(concat(period, provider), '(?i)total')
        and not coalesce(list_contains(list(charge) filter (where not is_total) over invoice, charge), false)
        and row_number() over (
            partition by file_id, lower(stated(provider)), stated(account), period, charge
            order by is_net desc, line asc
        ) = 1
)

select
    file_id,
    line,
    is_provisional,
    is_unfinished,
    day_first,
    coalesce(
        problem,
        case when is_unclear then 'is a total that may include the other rows; type each model and tax instead' end
    ) as problem,
    'cost' as report,
    coalesce(cast(month_start as varchar), period) as starts,
    cast(month_start + interval 1 month as varchar) as ends,
    stated(provider) as provider,
    'typed' as account_kind,
    account,
    charge,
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
from counted
