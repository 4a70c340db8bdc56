-- Changes to closed months that no closing has taken in yet.

select
    month,
    booked_in,
    sum(amount) as amount
from restatements
where not is_closed
group by month, booked_in
order by month
