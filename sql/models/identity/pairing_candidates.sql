-- One row per identity, for finding records of one call that share none. Empty when there can be no such pair.
-- store: scratch

with needed as (
    select count(*) as facts_held
    from facts
    having
        min(log_format) <> max(log_format)
        or count(*) filter (where input_tokens is null and output_tokens is null and call_kind <> 'marker') > 0
)

select
    fact_identities.identity,
    min(keyed_facts.event_time) as event_time,
    min(keyed_facts.request_id) as request_id,
    bool_or(keyed_facts.is_provider_id and keyed_facts.request_id is not null) as has_provider_id,
    min(keyed_facts.retry_count) as retry_count,
    min(keyed_facts.turn_key) as turn_key,
    min(keyed_facts.workload) as workload,
    min(keyed_facts.conversation_ref) as conversation_ref,
    min(keyed_facts.turn_number) as turn_number,
    min(lower(keyed_facts.model)) as model,
    max(keyed_facts.input_tokens) as input_tokens,
    max(keyed_facts.output_tokens) as output_tokens,
    min(keyed_facts.log_format) as first_format,
    max(keyed_facts.log_format) as last_format,
    bool_or(keyed_facts.has_actual) as has_actual,
    bool_or(keyed_facts.input_tokens_estimated is not null) as has_estimate
from keyed_facts
cross join needed
inner join fact_identities on keyed_facts.fact_id = fact_identities.fact_id
where keyed_facts.call_kind <> 'marker' and keyed_facts.pass_number = 0
group by fact_identities.identity
