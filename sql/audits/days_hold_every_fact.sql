-- Over the whole ledger, replacing a slice of it has lost no record or call, and left none behind.
-- severity: block

with entries as (
    select
        count(*) as records,
        0 as calls
    from facts
    union all
    select
        -count(*) as records,
        0 as calls
    from superseded_facts
    union all
    select
        -sum(copies) as records,
        0 as calls
    from compaction_markers
    union all
    select
        -sum(copies) as records,
        count(*) as calls
    from priced_calls
    union all
    select
        0 as records,
        sum(pruned_calls - calls) as calls
    from daily_spend
)

select
    sum(records) as uncounted_records,
    sum(calls) as unsummed_calls
from entries
having sum(records) <> 0 or sum(calls) <> 0
