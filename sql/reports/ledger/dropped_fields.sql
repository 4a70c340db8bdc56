-- Names of fields that were logged but are not stored. A misspelt field shows up here.

select
    field,
    count(*) over () as all_fields
from dropped_fields
group by field
order by field
limit 20
