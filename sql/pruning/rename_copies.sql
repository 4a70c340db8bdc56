-- A pruned fork's copies of its parent's calls stay, under the parent's name.

update facts
set conversation_ref = priced_calls.conversation_ref
from fact_calls
inner join priced_calls on fact_calls.call_id = priced_calls.call_id
where
    facts.fact_id = fact_calls.fact_id
    and facts.conversation_ref in (select gone_references.conversation_ref from gone_references)
