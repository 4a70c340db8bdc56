-- Each first attempt that has both an estimate and an actual. Public.
-- store: view

select
    cast(call_id as varchar) as call_id,
    * exclude (call_id, fact_id)
from paired_estimates
