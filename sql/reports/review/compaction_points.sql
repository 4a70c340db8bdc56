-- Turns needed against turns got, for at most 300 compactions a month. A hash picks them, so the sample is fair.
-- owners: filtered

select
    ranked.month_end,
    ranked.series,
    compactions.break_even_turns,
    compactions.reuse_turns
from compactions
inner join ranked_workloads as ranked
    on last_day(compactions.day) = ranked.month_end and compactions.workload = ranked.workload
where ranked.is_all_ours and compactions.break_even_turns is not null
qualify row_number() over (
        partition by ranked.month_end
        order by md5(concat(
            compactions.workload, compactions.conversation_ref, compactions.stream, compactions.began_at,
            compactions.break_even_turns, compactions.reuse_turns
        ))
    ) <= 300
order by all
