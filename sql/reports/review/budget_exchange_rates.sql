-- The exchange rates that priced each month's usage, with the spend on either side of them.
-- owners: filtered

select
    last_day(daily_usage.day) as month_end,
    card_rates.quoted_currency,
    card_rates.exchange_rate,
    min(daily_usage.day) as first_day,
    max(daily_usage.day) as last_day,
    sum(daily_usage.quantity * cast(card_rates.quoted_per_million * 0.000001 as decimal(28, 18))) as quoted_cost,
    sum(daily_usage.cost) as cost
from daily_usage
inner join card_rates on daily_usage.card_id = card_rates.card_id and daily_usage.token_class = card_rates.token_class
where
    in_months(daily_usage.day) and is_ours(daily_usage.workload, daily_usage.team)
    and card_rates.quoted_currency <> (select settings.currency from settings)
group by month_end, card_rates.quoted_currency, card_rates.exchange_rate
order by month_end, card_rates.quoted_currency, first_day
