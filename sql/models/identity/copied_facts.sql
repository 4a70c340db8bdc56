-- The facts of calls that have more than one.
-- store: inline
-- noqa: disable=AM04

select
    sourced_facts.*,
    fact_calls.call_id,
    fact_calls.is_matched_by_size
from fact_calls
inner join copied_calls on fact_calls.call_id = copied_calls.call_id
inner join sourced_facts on fact_calls.fact_id = sourced_facts.fact_id
