-- Every stored record is behind exactly one call or marker, or superseded: none is lost and none repeated.
-- severity: block

with entries as (
    select count(*) as records from facts
    union all
    select -count(*) as records from superseded_facts
    union all
    select -sum(copies) as records from priced_calls
    union all
    select -sum(copies) as records from compaction_markers
)

select sum(records) as uncounted_records
from entries
having sum(records) <> 0
