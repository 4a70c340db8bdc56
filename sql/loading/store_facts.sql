-- Files the good records among those that were set aside. A record's further passes get ids after all the others.
-- noqa: disable=AL03, AL04, AM04, LT02, RF02

insert into facts by name
with numbered as (
    select * replace (case
        when pass_number = 0 then fact_id
        else
            greatest((select max(fact_id) from facts), (select max(fact_id) from checked_records))
            + row_number() over (order by fact_id, pass_number)
    end as fact_id)
    from checked_records
    where reject_reason is null
)

select columns(lambda name: name in getvariable('fact_columns'))
from numbered;
