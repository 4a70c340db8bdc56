-- The ledger keeps only the rates that it applied. Over these inputs, which last as long as the connection, the
-- model rate_offers gives the list's own prices: no contract, and no discount.

create temp view price_keys as
select distinct
    key_id,
    logged_model,
    logged_provider,
    model,
    service_tier,
    region,
    utc_day
from rate_cards;

create temp table contract_matches (
    logged_model varchar,
    logged_provider varchar,
    region varchar,
    service_tier varchar,
    line integer,
    exactness integer,
    from_us bigint,
    until_us bigint,
    above_tokens bigint
);

create temp table discounts (provider varchar, percent decimal(7, 4));
