-- The names of the facts in `seeds` are the first to be followed.

create or replace temp table members as
select * from ledger.fact_names
where false;

create or replace temp table frontier as
with names as (
    select unnest([home, name]) as name
    from ledger.fact_names
    where fact_id in (select seeds.fact_id from seeds)
)

select distinct name from names
where name is not null;

create or replace temp table followed as select name from frontier;
