-- Why each workload's spend moved from the month before, and each team's share of it. Public.
-- store: view

select
    month,
    scope,
    name,
    workload,
    driver,
    position,
    amount
from bridge_amounts
