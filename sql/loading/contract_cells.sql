-- The rows of rates.csv, with dates and counts read as they are in a log. Python reads the amounts.

with trimmed as (
    select
        line,
        problem,
        day_first,
        filled(columns(* exclude (line, problem, day_first, is_provisional, is_unfinished)))
    from sheet_cells
),

spelled as (
    select
        *,
        model as written_model,
        to_count(above_tokens) as threshold,
        to_iso_time(valid_from, day_first) as from_text,
        to_iso_time(valid_until, day_first) as until_text
    from trimmed
    -- Comments, a header pasted in again and a spreadsheet's total are not rates.
    where coalesce(not regexp_matches(model, '(?i)^#|^(model|(grand )?total)$'), true)
)

select
    * exclude (model, provider, region, service_tier, above_tokens),
    lower(ltrim(model, '''')) as model,  -- An apostrophe keeps a spreadsheet from running @cf/… as a formula.
    lower(provider) as provider,
    lower(region) as region,
    coalesce(tier_name(service_tier), 'standard') as service_tier,
    coalesce(threshold, 0) as above_tokens,
    to_instant(from_text, getvariable('timezone')) as from_at,
    to_instant(until_text, getvariable('timezone')) as until_at,
    list_filter([
        case when written_model is null then 'model is blank. Fill it in on every row' end,
        case when contains(written_model, chr(65533)) then 'model is not UTF-8 text. Save the file as UTF-8' end,
        case when from_at is null then 'valid_from ''' || valid_from || ''' ' || time_problem(valid_from) end,
        case when until_at is null then 'valid_until ''' || valid_until || ''' ' || time_problem(valid_until) end,
        'above_tokens ' || count_problem(threshold)
    ], lambda problem_text: problem_text is not null) as cell_problems
from spelled
order by line
