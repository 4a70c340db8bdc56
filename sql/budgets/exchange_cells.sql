-- The rows of exchange_rates.csv, with dates and numbers read as they are on an invoice.

with trimmed as (
    select
        line,
        problem,
        day_first,
        filled(date) as date_text,
        filled(valid_until) as until_text,
        upper(filled(from_currency)) as from_currency,
        upper(filled(to_currency)) as to_currency,
        filled(rate) as rate_text
    from sheet_cells
    where coalesce(not regexp_matches(filled(date), '(?i)^#|^(grand )?total$'), true)
),

typed as (
    select
        *,
        coalesce(to_month(date_text), cast(to_utc(date_text, day_first) as date)) as first_day,
        cast(to_utc(until_text, day_first) as date) as valid_until,
        to_decimal(rate_text, case
            when count(distinct proven_mark(rate_text)) over () = 1 then min(proven_mark(rate_text)) over ()
            -- Three decimals are usual in a rate.
            when count(proven_mark(rate_text)) over () = 0 and contains(rate_text, '.') then '.'
        end) as rate
    from trimmed
)

select
    line,
    problem,
    first_day,
    valid_until,
    from_currency,
    to_currency,
    rate,
    to_month(date_text) is not null as is_month,
    list_filter([
        case
            when date_text is null then 'date is blank. Fill it in on every row.'
            when first_day is null then 'date ''' || date_text || ''' ' || time_problem(date_text) || '.'
        end,
        case
            when valid_until is null then 'valid_until ''' || until_text || ''' ' || time_problem(until_text) || '.'
            when valid_until <= first_day then 'valid_until is not after date. It is the first day without this rate.'
        end,
        case
            when not regexp_full_match(concat(from_currency, '>', to_currency), '[A-Z]{3}>[A-Z]{3}')
                then 'from and to each need a currency''s code, such as USD.'
        end,
        case
            when rate_text is null then 'rate is blank. Fill it in, or delete the row.'
            when rate is null and regexp_full_match(rate_text, '\d{1,3}[.,]\d{3}')
                then 'rate ''' || rate_text || ''' could be thousands or a decimal. Drop the mark, or add a decimal 0.'
            when coalesce(rate not between 0.000001 and 1000000, true)
                then 'rate ''' || rate_text || ''' is not an exchange rate. Write a number above 0, such as 0.92.'
        end
    ], lambda problem_text: problem_text is not null) as cell_problems
from typed
order by line
