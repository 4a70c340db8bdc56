-- The Bedrock rows of an AWS Cost and Usage Report. Claude is sold through the Marketplace, under its own product.

with named as (
    select
        *,
        coalesce(stated(product_name), regexp_extract(product, '"product_name"\s*[:,]\s*"([^"]*)"', 1)) as sold_as,
        bedrock_class(line_item_usage_type) as token_class,
        lower(coalesce(stated(line_item_line_item_type), 'usage')) as row_kind,
        stated(line_item_net_unblended_cost) as net_cost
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
    line_item_usage_start_date as starts,
    coalesce(
        stated(line_item_usage_end_date),
        cast(date_trunc('day', to_utc(stated(starts), day_first)) + interval 1 day as varchar)
    ) as ends,
    'aws' as provider,
    case
        when row_kind not like '%usage' then coalesce(named_charge(row_kind), 'adjustment')
        when token_class is null then 'other'
        else 'tokens'
    end as charge,
    bedrock_model(line_item_usage_type, sold_as) as model,
    coalesce(named_tier(line_item_usage_type), 'standard') as service_tier,
    if(contains(lower(line_item_usage_type), 'global'), 'global', null) as region,
    token_class,
    names_special_rate(line_item_usage_type) as has_special_rate,
    line_item_usage_amount as quantity,
    bedrock_unit(line_item_usage_type, pricing_unit) as unit_tokens,
    'aws_account' as account_kind,
    -- A spreadsheet drops an id's leading zeros, or shortens it to 1.23E+11, which names no account.
    regexp_extract(line_item_usage_account_id, '^\s*0*(\d+)\s*$', 1) as account,
    coalesce(net_cost, line_item_unblended_cost) as amount,
    coalesce(stated(line_item_currency_code), 'USD') as currency
from named
where
    problem is not null
    or contains(lower(concat(sold_as, line_item_product_code)), 'bedrock')
    or token_class is not null and (contains(line_item_usage_type, 'MP:') or stated(line_item_product_code) is null)
