-- Every export's lines under the ledger's names, one UTC day or longer period a row.
-- Lines compete only within a lane: usage, cost, or the extras that usage exports lack, such as tax.
-- store: scratch

with names as (
    select
        bill_names.bill_provider,
        bill_names.bill_model,
        list_models.provider,
        nullif(meeting_name(list_models.provider, list_models.list_model, bill_names.model), '') as model_key
    from bill_names
    inner join list_models
        on bill_names.model = list_models.model and bill_names.logged_provider = list_models.logged_provider
),

-- A cloud's export comes in numbered parts, which are one export.
exports as (
    select
        file_id,
        provider,
        min(file_id) over (partition by case
            when log_format in ('aws_cur', 'focus') and regexp_matches(file, '[-_]00\d{2,3}\.[a-z.]+$')
                then cast(folder_keys as varchar) || regexp_replace(file, '\d+(\.[a-z.]+)$', '\1')
            else path_key
        end) as export_id
    from files
    where is_billed_per_token and file_id in (select bill_rows.file_id from bill_rows)
),

precisions as (
    select
        file_id,
        bool_and(amount = round(amount, 2)) as is_in_whole_cents,
        bool_and(amount = round(amount)) as has_no_decimals
    from bill_rows
    group by file_id
),

summed as (
    select
        bill_rows.file_id,
        exports.export_id,
        if(bill_rows.page_number is null, 0, hash(bill_rows.file_version, bill_rows.line, bill_rows.page_number))
            as page_key,
        bill_rows.has_more,
        bill_rows.report,
        names.provider,
        cast(bill_rows.starts_at as date) as first_day,
        cast(bill_rows.ends_at - interval 1 microsecond as date) as last_day,
        bill_rows.account_key,
        bill_rows.key_hash,
        bill_rows.charge,
        names.model_key,
        bill_tier(bill_rows.service_tier) as tier,
        bill_rows.token_class,
        case
            when bill_rows.currency <> '$' then bill_rows.currency
            when bill_rows.currency is null or settings.rates_currency in ('CAD', 'AUD', 'NZD', 'SGD', 'HKD', 'MXN')
                then settings.rates_currency
            else 'USD'
        end as currency,
        precisions.has_no_decimals,
        min(bill_rows.starts_at) as starts_at,
        max(bill_rows.ends_at) as ends_at,
        list_distinct([min(bill_rows.account_key), min(bill_rows.key_hash)]) as payers,
        bool_or(bill_rows.has_special_rate) as has_special_rate,
        case
            when bool_and(bill_rows.tokens is not null or bill_rows.report = 'usage')
                then cast(sum(bill_rows.tokens) as bigint)
        end as tokens,
        sum(bill_rows.amount) as amount,
        count(bill_rows.amount) * if(bool_and(precisions.is_in_whole_cents), 0.005, 0.000001) as rounding
    from bill_rows
    inner join exports on bill_rows.file_id = exports.file_id
    inner join precisions on bill_rows.file_id = precisions.file_id
    inner join names
        on coalesce(exports.provider, bill_rows.provider) = names.bill_provider
        and coalesce(bill_rows.model, '') = names.bill_model
    cross join settings
    group by all
),

long_months as (
    select distinct
        export_id,
        provider,
        last_day(first_day) as month_end
    from summed
    where charge = 'tokens' and last_day > first_day
)

select
    summed.* exclude (last_day, has_no_decimals, rounding),  -- noqa: RF02
    summed.has_no_decimals and contains(settings.whole_currencies, summed.currency) as is_in_whole_units,
    summed.rounding * if(is_in_whole_units, 100, 1) as rounding,
    least(summed.last_day, last_day(summed.first_day)) as last_day,
    summed.currency in (settings.currency, settings.rates_currency)
    or summed.currency in (select exchange_rates.currency from exchange_rates) as is_convertible,
    summed.last_day > summed.first_day as is_long,
    case
        when summed.charge in ('tax', 'credit', 'adjustment') then 'extra'
        when is_long and summed.charge <> 'tokens' and long_months.export_id is null then 'extra'
        else summed.report
    end as lane,
    -- The stretch for which one export is chosen over another.
    if(is_long, cast(date_trunc('month', summed.first_day) as date), summed.first_day) as slot
from summed
cross join settings
left join long_months
    on summed.export_id = long_months.export_id
    and summed.provider = long_months.provider
    and last_day(summed.first_day) = long_months.month_end
