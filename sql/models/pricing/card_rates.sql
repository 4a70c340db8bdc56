-- The rate of each class in each cell: the contract's, else the list's. A class with neither has no row.
-- grain: card_id, token_class

with offered as (
    select
        card_offers.card_id,
        card_offers.source,
        card_offers.line,
        coalesce(contract_rates.token_class, card_offers.token_class) as token_class,
        coalesce(contract_rates.per_million, card_offers.per_million) as per_million
    from card_offers
    left join contract_rates on card_offers.line = contract_rates.line
)

select
    card_id,
    token_class,
    source,
    line as contract_line,
    per_million,
    -- Multiply: dividing a decimal gives a float.
    cast(per_million * 0.000001 as decimal(28, 18)) as rate
from offered
where per_million is not null
qualify row_number() over (partition by card_id, token_class order by source) = 1
