-- Each amount of the bill against the ledger: the part that is more or fewer tokens, the part that only moved to
-- a neighbouring day, and the rest.

with valued as (
    select
        *,
        if(counted_by is null or token_class = 'fee', 0, billed_tokens - logged_tokens) as extra_tokens,
        -- Tokens on one side only are valued at the ledger's rate, so all of a wrong price shows as `rate`.
        case
            when extra_tokens = 0 then 0
            when is_unpriced or logged_tokens = 0 then null
            when per_million is not null then extra_tokens * cast(per_million * 0.000001 as decimal(28, 18))
            else divide_money(ledger_cost * extra_tokens, logged_tokens)
        end as extra_cost
    from bill_cells
    where not is_fee_apart
),

grouped as (
    select
        provider,
        day,
        group_model as model_key,
        group_tier as tier,
        group_class as token_class,
        bool_or(has_cost) as has_cost,
        min(counted_by) as counted_by,
        bool_or(may_be_filtered) as may_be_filtered,
        cast(sum(logged_tokens) as bigint) as logged_tokens,
        cast(sum(billed_tokens) as bigint) as billed_tokens,
        cast(sum(extra_tokens) as bigint) as extra_tokens,
        sum(ledger_cost) as ledger_cost,
        sum(billed_cost) as charged_cost,
        coalesce(sum(extra_cost), 0) as extra_cost,
        sum(list_cost) as list_cost,
        sum(batch_cost) as batch_cost,
        sum(rounding) as rounding,
        bool_or(is_unpriced) as is_unpriced,
        bool_or(uses_list) as uses_list,
        bool_or(has_premium) as has_premium,
        -- Nobody knows which of several rates the odd tokens had.
        bool_or(extra_tokens <> 0 and (per_million is null or has_several_rates)) as is_rate_unsure
    from valued
    group by provider, day, group_model, group_tier, group_class
),

split as (
    select
        *,
        if(has_cost, coalesce(charged_cost, 0), ledger_cost + extra_cost) as billed_cost,
        billed_cost - ledger_cost as difference,
        logged_tokens = 0 or billed_tokens = 0 and charged_cost is null and has_cost as is_one_sided,
        case
            when is_one_sided then difference
            -- An amount that agrees to the digit is not put in doubt by a separate usage report.
            when counted_by = 'usage' and has_cost and abs(difference) <= least(rounding, 0.001 * ledger_cost) then 0
            else extra_cost
        end as usage_cost,
        -- With no quantities, any of the difference may have moved.
        case
            when is_unpriced then 0
            when is_one_sided or counted_by is not null then usage_cost
            when abs(difference) > rounding then difference
            else 0
        end as movable,
        day - date '1970-01-01' as day_number,
        hash(provider, model_key, tier, token_class) as series
    from grouped
),

-- Two passes, over even and then odd pairs of days, so that no amount is cancelled twice.
even_pairs as (
    select
        split.*,
        cancelled(split.movable, other.movable) as moved
    from split
    left join split as other
        on split.series = other.series and xor(split.day_number, 1) = other.day_number and other.movable <> 0
)

select
    even_pairs.* exclude (moved, movable, day_number, series),  -- noqa: RF02
    even_pairs.moved + cancelled(even_pairs.movable - even_pairs.moved, other.movable - other.moved) as timing_cost
from even_pairs
left join even_pairs as other
    on even_pairs.series = other.series
    and xor(even_pairs.day_number + 1, 1) - 1 = other.day_number
    and other.movable <> 0
