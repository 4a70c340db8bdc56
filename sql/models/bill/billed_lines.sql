-- The bill: the lines that count, each in the period within which it is compared.
-- An invoice that daily costs cover in full adds only what it has beyond them, as a `remainder`.
-- store: scratch
-- noqa: disable=AM07

with chosen as (
    select
        bill_lines.*,
        bill_periods.is_by_invoice,
        bill_periods.invoice_to,
        bill_periods.has_usage,
        coalesce(bill_periods.day, bill_lines.first_day) as day
    from converted_bill_lines as bill_lines
    semi join bill_offers
        on bill_lines.export_id = bill_offers.export_id and bill_lines.page_key = bill_offers.page_key
        and bill_lines.provider = bill_offers.provider and bill_lines.lane = bill_offers.lane
        and bill_lines.is_long = bill_offers.is_long and bill_lines.slot = bill_offers.slot and bill_offers.is_chosen
    left join bill_periods
        on bill_lines.provider = bill_periods.provider and bill_lines.first_day = bill_periods.utc_day
    where bill_lines.charge <> 'nothing'
),

monthly_extras as (
    select
        provider,
        slot,
        charge,
        list(distinct export_id) as export_ids
    from chosen
    where lane = 'extra' and is_long
    group by provider, slot, charge
),

counted as (
    select chosen.*
    from chosen
    left join monthly_extras
        on chosen.provider = monthly_extras.provider and chosen.charge = monthly_extras.charge
        and date_trunc('month', chosen.slot) = monthly_extras.slot
    where
        case chosen.lane
            when 'usage' then chosen.has_usage
            when 'cost' then chosen.is_long = chosen.is_by_invoice
            else coalesce(list_contains(monthly_extras.export_ids, chosen.export_id), true)
        end
),

overlaid as (
    select
        *,
        charge <> 'tokens' and bool_or(is_long) over (partition by provider, invoice_to, charge) as is_itemised
    from chosen
    where lane = 'cost' and invoice_to is not null and not is_by_invoice
),

remainders as (
    select
        provider,
        invoice_to as day,
        if(is_itemised, charge, 'remainder') as charge,
        min(file_id) filter (where is_long) as file_id,
        sum(if(is_long, amount, -amount)) as amount,
        sum(rounding) as rounding
    from overlaid
    group by all
)

select
    file_id,
    provider,
    day,
    report,
    charge,
    model_key,
    tier,
    token_class,
    has_special_rate,
    payers,
    tokens,
    amount,
    currency,
    bill_amount,
    rounding
from counted
union all by name
select
    *,
    'cost' as report
from remainders
