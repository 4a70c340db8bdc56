-- The usage and cost files of Anthropic's Console. Amounts are in dollars, and a date may have an hour.
-- noqa: disable=RF01, RF03

with entries as (
    select
        *,
        unnest(if(cost_usd is null, class_entries([
            usage_input_tokens_no_cache, usage_input_tokens_cache_read, usage_input_tokens_cache_write_5m,
            usage_input_tokens_cache_write_1h, usage_output_tokens
        ]), [null])) as entry
    from table_records
)

select
    file_id,
    line,
    is_provisional,
    is_unfinished,
    day_first,
    problem,
    if(cost_usd is null, 'usage', 'cost') as report,
    usage_date_utc as starts,
    cast(date_trunc('day', to_utc(stated(usage_date_utc), day_first)) + interval 1 day as varchar) as ends,
    'anthropic' as provider,
    case
        when lower(coalesce(stated(cost_type), 'token')) in ('token', 'tokens') then 'tokens'
        else coalesce(named_charge(cost_type), 'other')
    end as charge,
    coalesce(stated(model_version), stated(model)) as model,
    case when stated(usage_type) is not null then coalesce(named_tier(usage_type), 'standard') end as service_tier,
    nullif(inference_geo, 'not_available') as region,
    coalesce(entry.name, named_class(token_type)) as token_class,
    names_special_rate(concat(context_window, speed)) as has_special_rate,
    entry.quantity,
    1 as unit_tokens,
    'workspace_name' as account_kind,
    workspace as account,
    api_key,
    cost_usd as amount,
    list_price_usd as list_amount,
    if(cost_usd is null, null, 'USD') as currency
from entries
