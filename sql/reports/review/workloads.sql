-- Each month's spend and re-sent history by series. "Other" has no workload name.
-- owners: filtered

with spend as (
    select
        ranked.month_end,
        ranked.series,
        case when ranked.series > 0 then min(ranked.workload) end as workload,
        count(distinct ranked.workload) as workloads,
        sum(daily_spend.calls) as calls,
        sum(daily_spend.input_tokens) as input_tokens,
        sum(daily_spend.cost) as cost,
        sum(daily_spend.unpriced_tokens) as unpriced_tokens
    from daily_spend
    inner join ranked_workloads as ranked on is_ranked(ranked, daily_spend)  -- noqa: RF02
    group by ranked.month_end, ranked.series
),

history as (
    select
        ranked.month_end,
        ranked.series,
        sum(turns.input_tokens) as turn_input_tokens,
        sum(turns.history_tokens) as history_tokens,
        sum(turns.unattributed_tokens) as unattributed_tokens,
        sum(turns.input_tokens) filter (where turns.has_turn_number or turns.basis = 'measured')
            as placed_tokens,
        sum(turns.history_cost) as history_cost
    from daily_history as turns
    inner join ranked_workloads as ranked on is_ranked(ranked, turns)  -- noqa: RF02
    group by ranked.month_end, ranked.series
)

select
    spend.*,
    history.turn_input_tokens,
    history.history_tokens,
    history.unattributed_tokens,
    history.placed_tokens,
    history.history_cost
from spend
left join history on spend.month_end = history.month_end and spend.series = history.series
order by spend.month_end, spend.series = 0, spend.series
