-- Why spend moved from the month before. A month's rows add up exactly to its change. Public.
-- store: view

select
    month,
    driver,
    position,
    sum(amount) as amount
from owner_bridges
where scope = 'workload'
group by month, driver, position
