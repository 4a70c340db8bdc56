-- The two keys that can identify a fact: its request id, and its place in a conversation.
-- store: inline
-- noqa: disable=AM04, RF02

with counted as (
    select
        sourced_facts.* exclude (request_id, is_provider_id),
        coalesce(provider_ids.provider_id, sourced_facts.request_id) as request_id,
        sourced_facts.is_provider_id or provider_ids.provider_id is not null as is_provider_id
    from sourced_facts
    anti join superseded_facts on sourced_facts.fact_id = superseded_facts.fact_id
    left join provider_ids on sourced_facts.fact_id = provider_ids.fact_id
)

select
    *,
    case
        when request_id is not null
            then concat(
                    request_id, chr(31), retry_count, chr(31), pass_number, chr(31),
                    case
                        when
                            -- A span's id and a gateway's are unique, whichever label a source takes.
                            not is_provider_id and log_format not in ('otel', 'litellm')
                            then concat(coalesce(workload, default_workload), chr(31), conversation_ref)
                    end
                )
    end as id_key,
    case
        when conversation_ref is not null and turn_number is not null
            then concat(
                    coalesce(workload, default_workload), chr(31), conversation_ref, chr(31),
                    coalesce(stream, 'main'), chr(31), turn_number, chr(31), call_kind, chr(31), retry_count
                )
    end as turn_key
from counted
