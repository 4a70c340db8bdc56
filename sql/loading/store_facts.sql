-- Files the good records among those that were set aside. Those with no id yet come after all the others.
-- noqa: disable=AL03, AL04, AM04, LT02, RF02

insert into facts by name
with numbered as (
    select * replace (coalesce(
        fact_id,
        greatest(
            getvariable('first_fact_id'), (select max(fact_id) from facts), (select max(fact_id) from checked_records)
        ) + row_number() over (partition by fact_id is null order by file_id, line, pass_number, rowid)
    ) as fact_id)
    from checked_records
    where reject_reason is null
)

select columns(lambda name: name in getvariable('fact_columns'))
from numbered;
