-- Billed less ledger by cause, at the bill's own grain, with the likely reason where the figures show one.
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
),

judged as (
    select
        *,
        if(cell in (select filtered.cell from filtered), 'unexplained', rest_cause) as last_cause
    from measured
),

parts as (
    select
        provider,
        day,
        model_key,
        tier,
        token_class,
        uses_list,
        unnest([
            if(usage_left > 0 or usage_left = 0 and extra_tokens > 0, 'unlogged_usage', 'unbilled_usage'),
            'timing', last_cause
        ]) as cause,
        unnest([null, 'neighbouring_day', rest_reason]) as reason,
        unnest([
            -- Tokens with no cost report and no rate have an unknown value.
            if(not has_cost and usage_cost = 0 and extra_tokens <> 0, null, usage_left), timing_cost, rest
        ]) as amount,
        unnest([
            case
                when counted_by is null then null
                when timing_cost = 0 then abs(extra_tokens)
                else cast(abs(extra_tokens) * (usage_left / usage_cost) as bigint)
            end,
            null, if(last_cause = 'rate', billed_tokens, null)
        ]) as tokens,
        unnest([null, null, if(last_cause = 'rate', billed_cost, null)]) as billed_cost
    from judged
),

others as (
    select
        provider,
        day,
        'non_token' as cause,
        charge as reason,
        model_key,
        amount
    from billed_lines
    where charge not in ('tokens', 'remainder')
    union all
    select
        provider,
        day,
        'non_token' as cause,
        'tool' as reason,
        null as model_key,
        -ledger_cost as amount
    from bill_cells
    where is_fee_apart
    union all
    select
        provider,
        day,
        if(abs(amount) <= rounding, 'rounding', 'unexplained') as cause,
        'invoice_differs' as reason,
        null as model_key,
        amount
    from billed_lines
    where charge = 'remainder'
    union all
    select
        bill_ledger.provider,
        bill_ledger.utc_day as day,
        'timing' as cause,
        'not_billed_yet' as reason,
        bill_ledger.model_key,
        -bill_ledger.cost as amount
    from bill_ledger
    inner join bill_days on bill_ledger.provider = bill_days.provider and bill_ledger.utc_day = bill_days.day
    where bill_days.status = 'not_billed_yet'
),

causes as (
    select *
    from parts
    where amount is distinct from 0
    union all by name
    select
        provider,
        day,
        cause,
        reason,
        if(reason = 'tool', null, model_key) as model_key,
        sum(amount) as amount
    from others
    group by all
    having sum(amount) <> 0
),

names as (
    select distinct
        provider,
        utc_day,
        model,
        model_key
    from bill_ledger
),

-- The summarising calls that the ledger models because no log shows them.
hidden_calls as (
    select
        names.provider,
        coalesce(bill_periods.day, names.utc_day) as day,
        names.model_key,
        sum(compactions.direct_cost) as cost
    from compactions
    inner join names
        on compactions.model = names.model
        and coalesce(cast(compactions.began_at at time zone 'UTC' as date), compactions.day) = names.utc_day
    left join bill_periods on names.provider = bill_periods.provider and names.utc_day = bill_periods.utc_day
    where coalesce(compactions.logged_cost, 0) = 0
    group by all
)

select
    causes.day,
    bill_days.first_day,
    causes.provider,
    coalesce(bill_models.model, causes.model_key) as model,
    causes.tier as service_tier,
    causes.token_class,
    causes.cause,
    case
        when causes.cause = 'unlogged_usage' and bill_days.status = 'outside_logs' then 'outside_logs'
        when
            (causes.cause = 'unlogged_usage' or causes.reason = 'no_quantities')
            and sum(causes.amount) over (partition by causes.provider, causes.day, causes.model_key, causes.cause)
            / hidden_calls.cost between 0.75 and 1.25
            then 'hidden_compaction'
        when
            (causes.cause = 'unlogged_usage' or causes.reason = 'no_quantities' and causes.amount > 0)
            and (bill_days.first_day < logs.first_day or bill_days.day > logs.last_day)
            then 'partly_outside_logs'
        else causes.reason
    end as reason,
    cast(causes.amount as decimal(38, 18)) as amount,
    causes.tokens,
    causes.billed_cost,
    causes.uses_list
from causes
inner join bill_days on causes.provider = bill_days.provider and causes.day = bill_days.day
cross join bill_log_period as logs
left join bill_models on causes.provider = bill_models.provider and causes.model_key = bill_models.model_key
left join hidden_calls
    on causes.provider = hidden_calls.provider and causes.day = hidden_calls.day
    and causes.model_key = hidden_calls.model_key
