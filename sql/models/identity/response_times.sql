-- When each response with several passes was first logged. Its early snapshots itemise nothing, so without this
-- the answer would be dated before the compaction that preceded it.
-- store: scratch

with itemised as (
    select distinct request_id
    from facts
    where pass_number > 0 and is_provider_id
)

select
    sourced_facts.request_id,
    min(sourced_facts.event_time) as event_time
from sourced_facts
inner join itemised on sourced_facts.request_id = itemised.request_id
where sourced_facts.has_actual
group by sourced_facts.request_id
