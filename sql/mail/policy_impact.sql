-- The turns with the incident's finding since its onset.

select
    count(*) as turns,
    -- Unknown once some of them are pruned.
    case when count(findings.stream) = count(*) then count(distinct findings.conversation_ref) end as conversations,
    max(findings.tokens) as largest_tokens,
    list_sort(list(distinct findings.model))[:3] as models,
    count(distinct findings.model) as all_models,
    min(findings.basis) as basis
from policy_findings as findings
inner join incident on findings.workload = incident.workload and findings.finding = incident.shape
where findings.is_serious and findings.day between incident.onset_day and incident.last_day
having count(*) > 0
