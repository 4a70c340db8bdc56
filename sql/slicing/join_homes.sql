-- Puts each home under its root, and leaves in `ties` those between different roots.

update joined_homes
set root = roots.root
from roots
where joined_homes.root = roots.home;

insert into joined_homes select * from roots;

create or replace temp table ties as
with rooted as (
    select
        coalesce(low_roots.root, ties.low) as home,
        coalesce(high_roots.root, ties.high) as other
    from ties
    left join roots as low_roots on ties.low = low_roots.home
    left join roots as high_roots on ties.high = high_roots.home
)

select distinct
    least(home, other) as low,
    greatest(home, other) as high
from rooted
where home <> other;
