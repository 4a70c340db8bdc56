-- A count plus the parts that its table keeps beside it. A bad count is passed on as it is, for the checks to name.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro plus_parts(text, parts) as
case
    when to_count(text) >= 0 then cast(
        to_count(text) + list_sum(list_transform(parts, lambda cell_text: greatest(0, to_count(cell_text)))) as varchar
    )
    else text
end;
