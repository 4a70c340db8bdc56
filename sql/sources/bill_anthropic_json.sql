-- Pages of Anthropic's usage and cost reports. Amounts are in cents.
-- noqa: disable=AM04, RF01, RF03

with entries as (
    select
        *,
        unnest(if(own_report = 'usage', class_entries([
            result.uncached_input_tokens, result.cache_read_input_tokens,
            result.cache_creation.ephemeral_5m_input_tokens, result.cache_creation.ephemeral_1h_input_tokens,
            result.output_tokens
        ]), [null])) as entry
    from page_results('json_records')
)

select
    * exclude (result, bucket, entry, own_report),
    bucket.starting_at as starts,
    bucket.ending_at as ends,
    'anthropic' as provider,
    case
        when result is null then 'nothing'
        when coalesce(result.cost_type, 'tokens') = 'tokens' then 'tokens'
        else coalesce(named_charge(result.cost_type), 'other')
    end as charge,
    result.model,
    result.service_tier,
    nullif(result.inference_geo, 'not_available') as region,
    coalesce(entry.name, named_class(result.token_type)) as token_class,
    names_special_rate(concat(result.context_window, result.speed)) as has_special_rate,
    entry.quantity,
    1 as unit_tokens,
    result.amount,
    result.list_amount,
    result.currency,
    'workspace_id' as account_kind,
    result.workspace_id as account,
    true as is_in_cents
from entries
