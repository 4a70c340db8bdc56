-- One row per identity that could be half of a call whose records share no identity.
-- store: scratch

with lone_estimates as (
    select
        request_id,
        conversation_ref
    from facts
    where
        input_tokens is null and output_tokens is null and input_tokens_estimated is not null and call_kind <> 'marker'
),

formats as (
    select
        log_format,
        1 << cast(row_number() over (order by log_format) as integer) as format_bit
    from facts
    group by log_format
),

-- With one format, only the neighbours of an estimate logged on its own can be paired.
wanted as (
    select
        facts.fact_id,
        -- Only here does the application name both itself. Other logs have labels of their own, as settings do.
        case
            when facts.log_format in ('events', 'responses') and facts.request_id is not null then facts.workload
        end as stated_workload
    from facts
    where
        facts.call_kind <> 'marker'
        and facts.pass_number = 0
        and (
            (select format_mix.is_mixed from format_mix)
            or facts.conversation_ref in (select lone_estimates.conversation_ref from lone_estimates)
            or facts.request_id in (select lone_estimates.request_id from lone_estimates)
        )
)

select
    fact_identities.identity,
    min(keyed_facts.fact_id) as fact_id,
    min(keyed_facts.event_time) as event_time,
    min(keyed_facts.request_id) as request_id,
    bool_or(keyed_facts.is_provider_id and keyed_facts.request_id is not null) as has_provider_id,
    min(keyed_facts.retry_count) as retry_count,
    min(stable_id(keyed_facts.turn_key)) as turn_key,
    min(keyed_facts.workload) as workload,
    min(wanted.stated_workload) as stated_workload,
    min(keyed_facts.conversation_ref) as conversation_ref,
    min(keyed_facts.turn_number) as turn_number,
    min(lower(keyed_facts.model)) as model,
    max(keyed_facts.input_tokens) as input_tokens,
    max(keyed_facts.output_tokens) as output_tokens,
    min(keyed_facts.log_format) as first_format,
    bit_or(formats.format_bit) as format_bits,
    bool_or(keyed_facts.has_actual) as has_actual,
    max(keyed_facts.input_tokens_estimated) as input_tokens_estimated,
    bool_or(not keyed_facts.has_actual and keyed_facts.input_tokens_estimated is not null) as has_lone_estimate
from keyed_facts
inner join wanted on keyed_facts.fact_id = wanted.fact_id
inner join formats on keyed_facts.log_format = formats.log_format
inner join fact_identities on wanted.fact_id = fact_identities.fact_id
group by fact_identities.identity
