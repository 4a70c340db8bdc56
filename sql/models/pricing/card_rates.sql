-- The rate of each class in each cell: the contract's, else the list's. A class with neither has no row.
-- This is the one place where usage changes currency: `per_million` is the quoted rate at its day's exchange rate.
-- grain: card_id, token_class
-- governs: day

with offered as (
    select
        card_offers.card_id,
        card_offers.day,
        card_offers.source,
        card_offers.line,
        coalesce(contract_rates.token_class, card_offers.token_class) as token_class,
        coalesce(contract_rates.per_million, card_offers.per_million) as per_million
    from card_offers
    left join contract_rates on card_offers.line = contract_rates.line
),

converted as (
    select
        offered.* exclude (per_million),  -- noqa: RF02
        offered.per_million as quoted_per_million,
        if(offered.source = 'list', 'USD', settings.rates_currency) as quoted_currency,
        if(quoted_currency = settings.currency, 1, exchange_rates.rate) as exchange_rate,
        cast(quoted_per_million * exchange_rate as decimal(24, 12)) as per_million
    from offered
    inner join rate_cells on offered.card_id = rate_cells.card_id
    cross join settings
    left join exchange_rates
        on if(offered.source = 'list', 'USD', settings.rates_currency) = exchange_rates.currency
        and rate_cells.day between exchange_rates.first_day and exchange_rates.last_day
)

select
    card_id,
    day,
    token_class,
    source,
    line as contract_line,
    quoted_per_million,
    quoted_currency,
    exchange_rate,
    per_million,
    -- Multiply: dividing a decimal gives a float.
    cast(per_million * 0.000001 as decimal(28, 18)) as rate
from converted
where quoted_per_million is not null
qualify row_number() over (partition by card_id, token_class order by source) = 1
