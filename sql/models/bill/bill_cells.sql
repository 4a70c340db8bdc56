-- Ledger, cost report and usage report side by side, as finely as the bill was grouped.
-- A dimension that some line of the bill lacks is dropped from both sides, so a null matches any.
-- store: scratch

with entries as (
    select
        'ledger' as side,
        bill_periods.day,
        bill_ledger.* exclude (utc_day, model, cost),  -- noqa: RF02
        bill_ledger.cost as amount
    from bill_ledger
    inner join bill_periods
        on bill_ledger.provider = bill_periods.provider and bill_ledger.utc_day = bill_periods.utc_day
    union all by name
    select
        report as side,
        * exclude (report, file_id, charge)
    from billed_lines
    -- A model's line may have been rounded down to nothing. Any other empty line says nothing.
    where charge = 'tokens' and (tokens <> 0 or amount <> 0 or tokens is null and amount = 0 and model_key is not null)
),

periods as (
    select
        provider,
        day,
        coalesce(bool_and(model_key is not null) filter (where side = 'cost'), true) as costs_by_model,
        coalesce(bool_and(token_class is not null) filter (where side = 'cost'), true) as costs_by_class,
        coalesce(bool_and(model_key is not null) filter (where side = 'usage'), false) as usage_by_model,
        bool_or(side = 'usage') as has_usage_lines
    from entries
    group by provider, day
),

coverage as (
    select distinct
        provider,
        day,
        has_cost
    from bill_periods
),

-- Searches are compared apart wherever the bill shows them apart.
keyed as (
    select
        entries.*,
        coverage.has_cost,
        periods.usage_by_model,
        case
            when periods.costs_by_model and (coverage.has_cost or periods.usage_by_model or not periods.has_usage_lines)
                then entries.model_key
        end as group_model,
        entries.token_class = 'fee' and coverage.has_cost and (periods.costs_by_class or exists (
            select 1 from billed_lines
            where
                billed_lines.charge = 'tool'
                and billed_lines.provider = entries.provider and billed_lines.day = entries.day
        )) as is_fee_apart
    from entries
    inner join periods on entries.provider = periods.provider and entries.day = periods.day
    inner join coverage on entries.provider = coverage.provider and entries.day = coverage.day
),

tiers as (
    select
        provider,
        day,
        group_model,
        tier,
        bool_or(side = 'ledger') as is_logged,
        bool_or(side = 'cost') as is_charged,
        bool_and(token_class is not null) filter (where side = 'cost') as has_classes,
        bool_and(tokens is not null) filter (where side = 'cost') as has_tokens,
        coalesce(sum(tokens) filter (where side = 'ledger' and token_class <> 'fee'), 0) as logged_tokens,
        sum(tokens) filter (where side = 'cost') as cost_tokens,
        sum(tokens) filter (where side = 'usage') as usage_tokens,
        flatten(list(payers) filter (where side = 'cost')) as charged_payers,
        flatten(list(payers) filter (where side = 'usage')) as counted_payers
    from keyed
    group by provider, day, group_model, tier
),

sources as (
    select
        *,
        flatten(list(counted_payers) over model) as counted,
        list_transform(counted, lambda payer: split_part(payer, ':', 1)) as kinds,
        -- Token counts of fewer accounts or keys than were charged would make a right price look wrong.
        list_filter(
            flatten(list(charged_payers) over model),
            lambda payer: list_contains(kinds, split_part(payer, ':', 1)) and not list_contains(counted, payer)
        ) as uncounted,
        -- Only a usage report that names what the costs name is known not to have been filtered.
        list_transform(flatten(list(charged_payers) over model), lambda payer: split_part(payer, ':', 1))
            as charged_kinds,
        coalesce(len(charged_kinds) > 0 and list_has_all(kinds, charged_kinds), false) as is_usage_verified,
        case
            when bool_and(has_classes and has_tokens) over model then 'cost'
            when sum(usage_tokens) over model is not null and coalesce(len(uncounted), 0) = 0 then 'usage'
        end as counted_by,
        coalesce(if(counted_by = 'cost', cost_tokens, usage_tokens), 0) as billed_tokens
    from tiers
    window model as (partition by provider, day, group_model)
),

-- Tiers are pooled when the bill does not tell them apart, or has put tokens in another tier than the logs.
grains as (
    select
        provider,
        day,
        group_model,
        min(counted_by) as counted_by,
        bool_and(counted_by = 'usage' and not is_usage_verified) as may_be_filtered,
        coalesce(bool_and(has_classes), true) as is_by_class,
        not (  -- noqa: LT01, LT06
            bool_or(tier is null and (is_charged or counted_by is not distinct from 'usage'))
            or min(billed_tokens - logged_tokens) < 0 and max(billed_tokens - logged_tokens) > 0
            or bool_or(is_charged) and bool_or(
                is_logged and not is_charged and tier <> 'priority' and (counted_by is null or billed_tokens > 0)
            )
        ) as is_by_tier
    from sources
    group by provider, day, group_model
)

select
    keyed.provider,
    keyed.day,
    keyed.has_cost,
    coalesce(keyed.is_fee_apart, false) as is_fee_apart,
    keyed.group_model,
    if(grains.is_by_tier, keyed.tier, null) as group_tier,
    if(grains.is_by_class, keyed.token_class, null) as group_class,
    if(grains.counted_by = 'usage' and keyed.usage_by_model, keyed.model_key, keyed.group_model) as model_key,
    keyed.token_class,
    grains.counted_by,
    grains.may_be_filtered,
    cast(coalesce(sum(keyed.tokens) filter (where keyed.side = 'ledger'), 0) as bigint) as logged_tokens,
    cast(coalesce(sum(keyed.tokens) filter (where keyed.side = grains.counted_by), 0) as bigint) as billed_tokens,
    coalesce(sum(keyed.amount) filter (where keyed.side = 'ledger'), 0) as ledger_cost,
    sum(keyed.amount) filter (where keyed.side = 'cost') as billed_cost,
    sum(keyed.list_cost) as list_cost,
    sum(keyed.amount) filter (where keyed.side = 'ledger' and keyed.tier = 'batch') as batch_cost,
    coalesce(sum(keyed.rounding), 0) as rounding,
    bool_or(keyed.side = 'ledger' and keyed.amount is null) as is_unpriced,
    coalesce(bool_or(keyed.rate_source = 'list'), false) as uses_list,
    case when min(keyed.per_million) = max(keyed.per_million) then min(keyed.per_million) end as per_million,
    coalesce(bool_or(keyed.has_special_rate) or min(keyed.tier) <> max(keyed.tier), false) as has_several_rates,
    -- The bill gives a ground for a higher price, of which the ledger knows nothing.
    coalesce(
        bool_or(keyed.has_special_rate) and min(keyed.per_million) = max(keyed.per_million)
        or bool_or(keyed.side <> 'ledger' and keyed.tier = 'priority')
        and not bool_or(keyed.side = 'ledger' and keyed.tier is not distinct from 'priority'),
        false
    ) as has_premium
from keyed
inner join grains
    on keyed.provider = grains.provider and keyed.day = grains.day
    and keyed.group_model is not distinct from grains.group_model
group by all
