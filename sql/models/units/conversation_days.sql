-- What each conversation and task spent each day on each model. Pruned calls are left out.
-- refresh: day

select
    day,
    workload,
    team,
    conversation_ref,
    task_ref,
    model,
    count(*) as calls,
    max(input_tokens) as peak_input_tokens,
    sum(cost) as cost
from priced_calls
where has_actual and (conversation_ref is not null or task_ref is not null)
group by day, workload, team, conversation_ref, task_ref, model
