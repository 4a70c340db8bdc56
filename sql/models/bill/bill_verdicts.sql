-- The matches that differ, with the cause of what neither more or fewer tokens nor timing explain.
-- store: scratch
-- noqa: disable=RF02

with usage_ends as (
    select
        provider,
        max(day) as last_usage_day
    from bill_periods
    where has_usage and not is_by_invoice
    group by provider
),

measured as (
    select
        *,
        -- A usage report's last day may have been exported hours before its costs were.
        counted_by = 'usage' and extra_tokens < 0 and day = last_usage_day as may_lack_tokens,
        is_one_sided or counted_by is not null as knows_usage,
        if(knows_usage, usage_cost - timing_cost, 0) as usage_left,
        difference - timing_cost - usage_left as rest,
        cast(ledger_cost + usage_left + timing_cost as double) as expected_cost,
        billed_cost / nullif(expected_cost, 0) * cast(ledger_cost as double) as repriced_cost,
        { 'ratio': billed_cost / nullif(expected_cost, 0), 'rounding': rounding / nullif(expected_cost, 0) } as markup,
        hash(provider, day, model_key, tier, token_class) as cell,
        case
            -- What moved carries the rounding of both its days.
            when abs(rest) <= rounding * if(timing_cost <> 0 and not knows_usage, 2, 1) and not is_unpriced
                then 'rounding'
            when is_unpriced or is_rate_unsure or counted_by is null or charged_cost is null then 'unexplained'
            when billed_tokens <= 0 or model_key is null and token_class is null then 'unexplained'
            when rest > 0 and may_lack_tokens then 'unexplained'
            when rest > 0 and has_premium and not coalesce(is_about(repriced_cost, list_cost, rounding), false)
                then 'unexplained'
            else 'rate'
        end as rest_cause,
        case
            when rest_cause = 'rounding' then null
            when is_unpriced then 'unpriced'
            when charged_cost is null then 'not_in_cost_report'
            when is_rate_unsure then 'mixed_rates'
            when rest > 0 and may_lack_tokens then 'no_quantities'
            when rest > 0 and is_about(repriced_cost, list_cost, rounding) then 'billed_at_list'
            when rest > 0 and is_about(repriced_cost, ledger_cost + batch_cost, rounding) then 'batch_as_standard'
            when rest > 0 and is_about(repriced_cost, 1.1 * cast(ledger_cost as double), rounding)
                then 'regional_uplift'
            when counted_by is null then 'no_quantities'
            when rest > 0 and has_premium then 'mixed_rates'
            when rest > 0 and rest_cause = 'rate' and may_be_filtered then 'unverified_usage'
        end as rest_reason
    from bill_matches
    left join usage_ends using (provider)  -- noqa: ST07
    where difference <> 0 or usage_cost <> 0 or extra_tokens <> 0
),

payer_costs as (
    select
        measured.cell,
        sum(billed_lines.amount) as amount
    from measured
    inner join billed_lines
        on measured.provider = billed_lines.provider and measured.day = billed_lines.day
        and coalesce(measured.model_key = billed_lines.model_key, measured.model_key is null)
        and coalesce(measured.tier = billed_lines.tier, true)
        and coalesce(measured.token_class = billed_lines.token_class, measured.token_class is null)
    cross join unnest(billed_lines.payers) as payers (payer)
    where measured.rest_reason = 'unverified_usage' and billed_lines.report = 'cost' and billed_lines.charge = 'tokens'
    group by measured.cell, payers.payer
),

-- A usage report of some keys makes the others' costs look like a higher price. Two things give that away.
filtered as (
    -- One account's or key's charge is just what the usage should cost, or just the excess.
    select measured.cell
    from measured
    inner join payer_costs on measured.cell = payer_costs.cell
    where
        is_about(payer_costs.amount, measured.expected_cost, measured.rounding)
        or is_about(payer_costs.amount, measured.rest, measured.rounding)
    union all
    -- A price holds from one day to the next, and the others' share does not.
    select cell
    from measured
    where rest_reason = 'unverified_usage' and token_class is not null and model_key is not null
    window series as (partition by provider, model_key, tier, token_class order by day)
    qualify not list_bool_or(list_transform(
            [lag(markup) over series, lead(markup) over series],
            lambda other: is_about(markup.ratio, other.ratio, markup.rounding + other.rounding)
        ))
)

select
    * exclude (cell, markup, rest_cause),
    if(cell in (select filtered.cell from filtered), 'unexplained', rest_cause) as rest_cause
from measured
