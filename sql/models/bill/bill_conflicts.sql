-- Exports that were set aside for another that says something else: one is wrong, or they are of two accounts.
-- In that case the bill lacks `amount`, which is null for a usage report.
-- grain: month, provider, file_id
-- noqa: disable=RF02, ST07

select
    cast(date_trunc('month', slot) as date) as month,
    provider,
    export_id as file_id,
    min(bill_offers.rival_id) filter (where bill_offers.disagrees) as counted_file_id,
    sum(converted_bill_lines.amount) filter (where not bill_offers.is_chosen) as amount
from bill_offers
inner join converted_bill_lines using (export_id, page_key, provider, lane, is_long, slot)
group by all
having bool_or(bill_offers.disagrees)
