-- An empty table for the records of one slice that cannot go straight to `facts`.
-- noqa: disable=AL03, AM04, AM08, AM09, LT14, PRS, RF02

create or replace temp table checked_records as
select
    facts.*,
    optional_fields.*,
    null::varchar[] as dropped_names,
    null::boolean as is_unfinished,
    null::varchar as reject_field,
    null::varchar as reject_reason
from facts, optional_fields
limit 0;

set variable is_unpruned = not exists (select 1 from pruned_prints);

-- An id is never used again once a build has seen it, even if its fact was deleted.
set variable first_fact_id = 1 + greatest(
    0,
    (select max(fact_id) from facts),
    (select cast(value as bigint) from ledger_info where name = 'last_built_fact_id')
);
