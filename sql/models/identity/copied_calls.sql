-- The calls that have more than one fact.
-- store: scratch

select call_id
from fact_calls
group by call_id
having count(*) > 1
