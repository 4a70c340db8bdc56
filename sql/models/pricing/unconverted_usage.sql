-- The days of priced usage that exchange_rates.csv has no rate for. A build that finds any is refused.
-- store: view

select distinct
    card_rates.quoted_currency as currency,
    daily_usage.day
from card_rates
inner join daily_usage on card_rates.card_id = daily_usage.card_id and card_rates.token_class = daily_usage.token_class
where card_rates.exchange_rate is null
