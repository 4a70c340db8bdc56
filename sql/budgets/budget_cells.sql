-- The rows of budgets.csv, with months and amounts read as they are on an invoice.

with trimmed as (
    select
        line,
        problem,
        filled(month) as month_text,
        -- An apostrophe keeps a spreadsheet from running a name as a formula.
        ltrim(replace(filled(workload), chr(160), ' '), '''') as workload,
        ltrim(replace(filled(team), chr(160), ' '), '''') as team,
        filled(amount) as amount_text,
        filled(currency) as currency
    from sheet_cells
),

kept as (
    select
        *,
        ltrim(bare_number(amount_text), '-−') as digits,
        -- 01/08/2026 is August whichever way the file writes dates, since a month is named by its first or last day.
        list_filter(
            [to_utc(month_text, true), to_utc(month_text, false)],
            lambda moment: day(moment) = 1 or cast(moment as date) = last_day(moment)
        )[1] as month_edge
    from trimmed
    -- Comments and a spreadsheet's totals are not budgets.
    where
        not regexp_matches(coalesce(month_text, workload, team, ''), '^#')
        and not list_bool_or(list_transform(
            [month_text, workload, team],
            lambda cell: coalesce(regexp_matches(cell, '(?i)^(grand |sub-?)?totals?:?$'), false)
        ))
),

typed as (
    select
        *,
        coalesce(
            to_month(regexp_replace(month_text, '(?i)^(20\d\d)(\d\d)$|^(sep)t\b', '\1\3 \2')),
            cast(date_trunc('month', month_edge) as date)
        ) as month,
        to_decimal(amount_text, case
            when count(distinct proven_mark(digits)) over () = 1 then min(proven_mark(digits)) over ()
            -- No money has three decimals, and no spreadsheet that writes decimal commas pads to them.
            when count(proven_mark(digits)) over () = 0 and contains(digits, ',') then '.'
        end) as amount
    from kept
)

select
    line,
    problem,
    month,
    workload,
    team,
    round(amount, 6) as amount,
    currency,
    if(amount is null, null, currency_in(amount_text)) as amount_currency,
    list_filter([
        case
            when month_text is null then 'month is blank. Fill it in on every row.'
            when coalesce(year(month) not between 2000 and 2099, true)
                then 'month ''' || month_text || ''' is not a month. Write it as 2026-08.'
        end,
        case
            when amount_text is null then 'amount is blank. Fill it in, or delete the row.'
            when amount is null and regexp_full_match(digits, '\d{1,3}[.,]\d{3}')
                then 'amount ''' || amount_text || ''' could be thousands or a decimal. Drop the mark, or add cents.'
            when coalesce(amount not between 0 and 999999999999, true)
                then 'amount ''' || amount_text || ''' is not a budget. Write a number from 0 up, such as 1500.'
        end,
        case
            when contains(concat(workload, team), chr(65533)) then 'the name is not UTF-8 text. Save the file as UTF-8.'
        end
    ], lambda problem_text: problem_text is not null) as cell_problems
from typed
order by line
