-- The offers that hold in each cell: at most one row of the contract, and the list's rate for each class.
-- store: scratch

with in_force as (
    select
        rate_cells.card_id,
        rate_cells.day,
        rate_offers.source,
        rate_offers.line,
        rate_offers.exactness,
        rate_offers.above_tokens,
        rate_offers.token_class,
        rate_offers.per_million,
        rate_offers.above_tokens <= rate_cells.above_tokens as is_reached,
        -- A contract that has bands of its own replaces the list's; one without them covers only the lowest.
        bool_or(rate_offers.source = 'contract' and rate_offers.above_tokens > 0) over card
        or not bool_or(
            rate_offers.source = 'list' and rate_offers.above_tokens between 1 and rate_cells.above_tokens
        ) over card as contract_covers_band
    from rate_cells
    inner join rate_offers
        on rate_cells.key_id = rate_offers.key_id
        and rate_cells.from_us >= rate_offers.from_us
        and rate_cells.from_us < rate_offers.until_us
    window card as (partition by rate_cells.card_id)
)

select
    card_id,
    day,
    source,
    line,
    token_class,
    per_million
from in_force
where is_reached and (source = 'list' or contract_covers_band)
qualify
    row_number() over (
        partition by card_id, source, token_class order by above_tokens desc, exactness desc, line asc
    ) = 1
