-- A count plus the parts that its table keeps beside it. A bad count is passed on as it is, for the checks to name.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro plus_parts(text varchar, parts varchar[]) as
case
    when to_count(text) >= 0 then cast(
        to_count(text) + list_sum(list_transform(parts, lambda cell_text: greatest(0, to_count(cell_text)))) as varchar
    )
    else text
end;

-- An amount without its currency sign or separators. 1,234 may be one or a thousand, and gives no amount.
create or replace temp macro plain_amount(text) as
list_transform([regexp_replace(text, '[\p{Sc}\p{Zs}]', '', 'g')], lambda amount: case
    when regexp_full_match(amount, '[1-9]\d{0,2},\d{3}') then null
    when regexp_matches(amount, ',\d+$') then replace(replace(amount, '.', ''), ',', '.')
    else replace(amount, ',', '')
end)[1];
