-- Files the good records of one slice.
-- noqa: disable=AL03, AM04, RF02

insert into facts by name
with good as (
    select
        * exclude (dropped_names, is_unfinished, reject_field, reject_reason),
        getvariable('log_format') as log_format,
        (select coalesce(max(facts.fact_id), 0) + 1 from facts) + rowid as fact_id
    from checked_records
    where reject_reason is null
)

select columns(lambda name: name not in getvariable('unlogged_fields'))
from good
inner join (select file_id, file_version from files) using (file_id);  -- noqa: AL05, AL10, LT09, ST05
