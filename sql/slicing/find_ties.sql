-- The homes of the facts in `to_cut`, and the pairs of them that a name ties together.

create or replace temp table homes as
select
    home,
    min(fact_id) filter (where fact_id > 0) as first_fact_id,
    count(*) as facts
from to_cut
group by home;

create or replace temp table ties as
with mentions as not materialized (
    select
        home,
        name
    from to_cut
    where name is not null
    union all
    select
        home,
        name
    from ledger.found_names
),

shared as (
    select
        name,
        min(home) as first_home
    from mentions
    group by name
    having min(home) <> max(home)
),

pairs as (
    select
        home,
        name as other
    from mentions
    where name in (select homes.home from homes)
    union all
    select
        mentions.home,
        shared.first_home as other
    from mentions
    inner join shared on mentions.name = shared.name
)

select distinct
    least(home, other) as low,
    greatest(home, other) as high
from pairs
where home <> other;

create or replace temp table joined_homes (home ubigint, root ubigint);
