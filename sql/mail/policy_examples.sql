-- The five conversations that had the incident's finding last, with the sizes that their turns logged.

with latest as (
    select findings.*
    from turn_findings as findings
    inner join incident on findings.workload = incident.workload and findings.finding = incident.shape
    where findings.is_serious and findings.day between incident.onset_day and incident.last_day
    qualify row_number() over (
            partition by coalesce(findings.conversation_ref, cast(findings.stream_id as varchar))
            order by findings.day desc, findings.turn_order desc, findings.stream asc
        ) = 1
    order by findings.day desc, findings.conversation_ref asc, findings.stream_id asc
    limit 5
)

select
    coalesce(latest.conversation_ref, min(cast(calls.call_id as varchar))) as reference,
    nullif(latest.turn_order, -1) as turn_number,
    max(calls.input_tokens_estimated) as estimated_tokens,
    max(calls.input_tokens) as actual_tokens
from latest
inner join priced_calls as calls
    on latest.stream_id = calls.stream_id and latest.turn_order = coalesce(calls.turn_number, -1)
where calls.call_kind = 'turn'
group by latest.stream_id, latest.conversation_ref, latest.turn_order, latest.day
order by latest.day desc, reference asc
