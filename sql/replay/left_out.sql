-- What the days asked for hold that a replay cannot count, or does not know.

with unpriced as (
    select
        count(*) as unpriced_calls,
        coalesce(sum(unpriced_tokens), 0) as unpriced_tokens,
        coalesce(sum(cost), 0) as partly_priced_cost,
        list(distinct model order by model) as unpriced_models
    from replay_calls
    where is_asked_for(day, workload) and not is_counted
),

pruned as (
    select
        coalesce(sum(pruned_totals.calls), 0) as pruned_calls,
        sum(pruned_costs.cost) as pruned_cost
    from pruned_totals
    inner join pruned_costs using (total_id)
    where is_asked_for(pruned_totals.day, pruned_totals.workload)
),

-- The summarising calls that the log lacks are in no actual cost.
unlogged as (
    select
        count(*) as unlogged_summaries,
        sum(direct_cost) as unlogged_summary_cost
    from compaction_economics
    where is_asked_for(day, workload) and logged_cost is null
),

fixed_prompts as (
    select
        coalesce(sum(calls) filter (where fixed_source = 'unknown'), 0) as turns_without_fixed,
        coalesce(sum(calls) filter (where fixed_source = 'learned'), 0) as turns_with_learned_fixed
    from daily_history
    where is_asked_for(day, workload) and has_conversation and basis <> 'unknown'
)

select
    unpriced.*,
    pruned.*,
    unlogged.*,
    fixed_prompts.*
from unpriced
cross join pruned
cross join unlogged
cross join fixed_prompts
