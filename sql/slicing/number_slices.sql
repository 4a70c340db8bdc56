-- Deals whole groups of homes into slices, in the order of loading, so that a slice lies together in the ledger.

create or replace temp table home_slices as
with rooted as (
    select
        homes.*,
        coalesce(joined_homes.root, homes.home) as root
    from homes
    left join joined_homes on homes.home = joined_homes.home
),

placed as (
    select
        root,
        sum(sum(facts)) over (order by min(first_fact_id), root rows unbounded preceding) - sum(facts) as facts_before
    from rooted
    group by root
)

select
    rooted.home,
    cast(placed.facts_before // getvariable('slice_facts') as integer) as slice
from rooted
inner join placed on rooted.root = placed.root;

create or replace temp table fact_slices as
select
    to_cut.fact_id,
    home_slices.slice
from to_cut
inner join home_slices on to_cut.home = home_slices.home;
