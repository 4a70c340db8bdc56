-- The cost of every summarising call is charged to exactly one compaction.
-- severity: block

with entries as (
    select
        stream_id,
        cost
    from priced_calls
    where call_kind = 'compaction'
    union all
    select
        stream_id,
        -logged_cost as cost
    from compaction_economics
)

select
    stream_id,
    sum(cost) as uncharged_cost
from entries
group by stream_id
having sum(cost) <> 0
