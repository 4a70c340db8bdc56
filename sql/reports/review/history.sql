-- How much of each month's turn calls was re-sent history, and how that is known.
-- owners: filtered

select
    last_day(day) as month_end,
    sum(input_tokens) as turn_input_tokens,
    sum(history_tokens) as history_tokens,
    sum(history_cost) as history_cost,
    sum(unattributed_tokens) as unattributed_tokens,
    coalesce(sum(input_tokens) filter (where basis = 'measured'), 0) as measured_tokens,
    coalesce(sum(input_tokens) filter (where fixed_source = 'learned'), 0) as learned_fixed_input_tokens,
    coalesce(sum(history_tokens) filter (where fixed_source = 'unknown'), 0) as history_tokens_with_fixed,
    sum(input_tokens) filter (where has_turn_number or basis = 'measured') as placed_tokens,
    coalesce(sum(calls) filter (where has_conversation), 0) as conversation_turns
from daily_history
where in_months(day) and is_ours(workload, team)
group by month_end
