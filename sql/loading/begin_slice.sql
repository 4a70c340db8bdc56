-- What route_facts needs to know of the ledger.
-- noqa: disable=LT02, LT14, PRS

set variable is_unpruned = not exists (select 1 from pruned_prints);

-- An id is never used again once a build has seen it, even if its fact was deleted.
set variable first_fact_id = 1 + greatest(
    0,
    (select max(fact_id) from facts),
    (select cast(value as bigint) from ledger_info where name = 'last_built_fact_id')
);
