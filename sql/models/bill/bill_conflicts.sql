-- Exports that were set aside for another that says something else: one is wrong, or they are of two accounts.
-- grain: month, provider, file_id

select
    cast(date_trunc('month', slot) as date) as month,
    provider,
    export_id as file_id,
    min(rival_id) as counted_file_id
from bill_offers
where disagrees
group by all
