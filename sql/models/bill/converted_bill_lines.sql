-- The lines of bill_lines that are in the reporting currency or can be put in it, with their amounts in it.
-- store: scratch
-- noqa: disable=AM04

select
    bill_lines.* exclude (amount, rounding),  -- noqa: RF02
    case
        when bill_exchange_rates.currency is null then bill_lines.amount
        else cast(cast(bill_lines.amount as decimal(26, 12)) * bill_exchange_rates.rate as decimal(38, 18))
    end as amount,
    bill_lines.amount as bill_amount,
    cast(
        bill_lines.rounding * greatest(coalesce(bill_exchange_rates.rate, 1), if(bill_lines.is_in_whole_units, 0.01, 1))
        as decimal(38, 6)
    ) as rounding,
    bill_exchange_rates.currency is not null and bill_exchange_rates.rate is null and bill_lines.amount <> 0
        as lacks_rate
from bill_lines
left join bill_exchange_rates
    on bill_lines.currency = bill_exchange_rates.currency and bill_lines.provider = bill_exchange_rates.provider
    and bill_lines.model_key is not distinct from bill_exchange_rates.model_key
    and bill_lines.tier is not distinct from bill_exchange_rates.tier
    and bill_lines.token_class is not distinct from bill_exchange_rates.token_class
    and bill_lines.first_day = bill_exchange_rates.first_day and bill_lines.last_day = bill_exchange_rates.last_day
where bill_lines.is_convertible
