-- The AI rows of a FOCUS file. FOCUS has no column for a model or a class, so they are read from what names them.

with named as (
    select
        *,
        coalesce(stated(service_provider_name), stated(provider_name)) as seller,
        coalesce(stated(sku_meter), stated(x_usage_type)) as meter,
        contains(lower(concat(service_name, x_service_code)), 'bedrock') or contains(meter, 'MP:') as is_bedrock,
        concat_ws(' ', x_service_tier, meter, sku_id, charge_description) as words,
        tokens_in(stated(consumed_unit)) is not null or stated(pricing_quantity) is null as counts_consumed,
        if(counts_consumed, stated(consumed_unit), stated(pricing_unit)) as unit,
        case
            when is_bedrock and meter is not null then bedrock_class(meter)
            when unit is null or tokens_in(unit) is not null or contains(lower(words), 'token') then coalesce(
                    named_class(x_token_class), named_class(meter), named_class(charge_description), named_class(sku_id)
                )
        end as token_class,
        lower(coalesce(stated(charge_category), 'usage')) as row_kind
    from table_records
)

select
    file_id,
    line,
    is_provisional,
    is_unfinished,
    day_first,
    problem,
    'cost' as report,
    charge_period_start as starts,
    charge_period_end as ends,
    if(is_bedrock, 'aws', seller) as provider,
    coalesce(
        stated(x_model),
        case when is_bedrock then bedrock_model(meter, service_name) end,
        try(json_extract_string(tags, '$.model')),
        nullif(regexp_extract(
            concat_ws(' ', charge_description, sku_id),
            '(?i)\b(claude( [a-z]+ \d+(\.\d)?| \d(\.\d)? [a-z]+)|gemini \d(\.\d)? (pro|flash([ -]lite)?)'
            || '|(claude|gpt|gemini)-[a-z\d.-]*[a-z\d])'
        ), ''),
        nullif(regexp_extract(charge_description, '(?i)^([a-z][\w.]*[\d-][\w.-]*),? (input|output|cache)', 1), '')
    ) as found_model,
    -- An id such as gpt-4.1-input runs on into its class.
    regexp_replace(found_model, '(?i)-(batch|input|output|cache).*', '') as model,
    case
        when row_kind <> 'usage' then coalesce(named_charge(row_kind), 'adjustment')
        when token_class is not null or tokens_in(unit) is not null then 'tokens'
        when named_charge(words) is not null then named_charge(words)
        -- A unit such as `count` or `1K` gives no quantity, but the row is still for tokens.
        when unit is null or contains(lower(words), 'token') and not coalesce(is_bedrock, false) then 'tokens'
        when model is not null and named_class(charge_description) is not null then 'tokens'
        else 'other'
    end as charge,
    coalesce(named_tier(words), if(is_bedrock or stated(x_service_tier) is not null, 'standard', null)) as service_tier,
    token_class,
    names_special_rate(words) as has_special_rate,
    if(counts_consumed, consumed_quantity, pricing_quantity) as quantity,
    if(is_bedrock, bedrock_unit(meter, unit), tokens_in(unit)) as unit_tokens,
    if(stated(sub_account_id) is null, 'billing_account', 'sub_account') as account_kind,
    case
        when not contains(concat(sub_account_id, billing_account_id), 'E+')
            then ltrim(coalesce(stated(sub_account_id), billing_account_id), '0')
    end as account,
    billed_cost as amount,
    list_cost as list_amount,
    billing_currency as currency
from named
where
    problem is not null
    or is_bedrock
    or tokens_in(unit) is not null
    or lower(seller) in ('openai', 'anthropic')
    -- AWS files SageMaker and the like under AI too.
    or lower(coalesce(stated(service_category), 'ai and machine learning')) = 'ai and machine learning'
    and not regexp_matches(coalesce(seller, ''), '(?i)aws|amazon')
