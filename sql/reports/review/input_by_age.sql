-- Prompt sizes by the time since a conversation's stream began, for each month's four costliest workloads.

select
    ranked.month_end,
    ranked.series,
    case
        when turns.age_seconds < 60 then 0
        when turns.age_seconds < 300 then 1
        when turns.age_seconds < 900 then 5
        when turns.age_seconds < 3600 then 15
        when turns.age_seconds < 14400 then 60
        when turns.age_seconds < 86400 then 240
        else 1440
    end as from_minutes,
    count(*) as calls,
    quantile_disc(turns.input_tokens, [0.1, 0.5, 0.9]) as input_tokens
from history_allocations as turns
inner join ranked_workloads as ranked on last_day(turns.day) = ranked.month_end and turns.workload = ranked.workload
where ranked.series between 1 and 4 and turns.conversation_ref is not null and turns.input_tokens is not null
group by ranked.month_end, ranked.series, from_minutes
order by ranked.month_end, ranked.series, from_minutes
