-- Prompt sizes by turn number, in at most 30 bins, for each month's four costliest workloads.

with turns as (
    select
        ranked.month_end,
        ranked.series,
        history_allocations.turn_number,
        history_allocations.input_tokens
    from history_allocations
    inner join ranked_workloads as ranked
        on last_day(history_allocations.day) = ranked.month_end and history_allocations.workload = ranked.workload
    where
        ranked.series between 1 and 4
        and history_allocations.turn_number is not null
        and history_allocations.input_tokens is not null
),

-- A few very long conversations would squeeze all the others into the first bin.
reaches as (
    select
        month_end,
        series,
        quantile_disc(turn_number, 0.99) as last_turn
    from turns
    group by month_end, series
)

select
    turns.month_end,
    turns.series,
    min(turns.turn_number) as first_turn,
    max(turns.turn_number) as last_turn,
    count(*) as calls,
    quantile_disc(turns.input_tokens, [0.1, 0.5, 0.9]) as input_tokens
from turns
inner join reaches on turns.month_end = reaches.month_end and turns.series = reaches.series
where turns.turn_number <= reaches.last_turn
group by turns.month_end, turns.series, turns.turn_number // (reaches.last_turn // 30 + 1)
order by turns.month_end, turns.series, first_turn
