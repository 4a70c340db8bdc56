-- Each price key's day, cut at the project's midnight, wherever a rate changes and at every context band.
-- Within a cell, rates are constant.
-- store: scratch
-- noqa: disable=LT09

with cuts as (
    select price_keys.key_id, local_days.start_us as cut_us
    from price_keys
    inner join local_days on price_keys.utc_day = local_days.utc_day
    union
    select key_id, (utc_day + 1) * 86400000000 as cut_us from price_keys
    union
    select key_id, from_us as cut_us from rate_offers
    union
    select key_id, until_us as cut_us from rate_offers
),

periods as (
    select
        key_id,
        cut_us as from_us,
        lead(cut_us) over (partition by key_id order by cut_us) as until_us
    from cuts
),

thresholds as (
    select key_id, 0 as above_tokens from price_keys
    union
    select key_id, above_tokens from rate_offers
),

bands as (
    select
        key_id,
        above_tokens,
        case when above_tokens = 0 then 0 else above_tokens + 1 end as min_tokens,
        coalesce(lead(above_tokens) over (partition by key_id order by above_tokens), 1000000000000) as max_tokens
    from thresholds
)

select
    stable_number(concat_ws(chr(31), periods.key_id, periods.from_us, bands.above_tokens)) as card_id,
    periods.key_id,
    cast(make_timestamptz(periods.from_us) at time zone settings.timezone as date) as day,
    periods.from_us,
    periods.until_us,
    bands.above_tokens,
    bands.min_tokens,
    bands.max_tokens
from periods
cross join settings
inner join bands on periods.key_id = bands.key_id
where periods.until_us is not null
