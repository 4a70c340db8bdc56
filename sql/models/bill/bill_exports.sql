-- Each file of bills, by provider and report: its days, whether any of it counts, and what is wrong with it. Public.

with lines as (
    select * from converted_bill_lines
    union all by name
    select * exclude (amount) from bill_lines
    where not is_convertible
),

held as (
    select
        file_id,
        export_id,
        provider,
        report,
        min(first_day) as first_day,
        max(last_day) as last_day,
        sum(amount) as amount,
        file_id in (select billed_lines.file_id from billed_lines) as is_used,
        not bool_and(is_convertible) as has_other_currency
    from lines
    group by file_id, export_id, provider, report
)

select
    files.file,
    files.log_format,
    held.provider,
    held.report,
    held.first_day,
    held.last_day,
    held.amount,
    held.is_used,
    case
        when held.has_other_currency then 'other_currency'
        when
            exists (
                select 1 from bill_offers
                where
                    bill_offers.export_id = held.export_id and bill_offers.provider = held.provider
                    and bill_offers.lane = held.report and bill_offers.last_day = held.last_day
                    and bill_offers.lacks_next_page
            )
            then 'incomplete'
        when held.is_used and held.file_id in (select rejected_records.file_id from rejected_records)
            then 'rejected_rows'
    end as problem
from held
inner join files on held.file_id = files.file_id
