-- Each tied home follows the lowest of its neighbours.

create or replace temp table roots as
select
    high as home,
    min(low) as root
from ties
group by high
