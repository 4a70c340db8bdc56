-- Takes in the facts whose home is in `frontier`, and replaces that by the names which they and it lead to.

create or replace temp table reached as
select * from ledger.fact_names
where home in (select frontier.name from frontier);

insert into members select * from reached;

create or replace temp table frontier as
with names as (
    select name from reached
    where name is not null
    union all
    select home as name from ledger.fact_names
    where fact_names.name in (select frontier.name from frontier)
    union all
    select name from ledger.found_names
    where home in (select frontier.name from frontier)
    union all
    select home as name from ledger.found_names
    where found_names.name in (select frontier.name from frontier)
)

select distinct name from names
anti join followed using (name);

insert into followed select name from frontier;
