-- The days of bills that exchange_rates.csv has no rate for. A build that finds any is refused.

select distinct
    currency,
    first_day as day
from converted_bill_lines
where lacks_rate
