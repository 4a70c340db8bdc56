-- Each conversation's part of a month: once for each of its teams, and once for all of them together.
-- The window is the smallest that a policy for the workload and model states, or else the price list's.
-- store: scratch
-- engine: duckdb

with stated as (
    select
        workload,
        model,
        min(context_window_tokens) as window_tokens
    from call_policies
    group by workload, model
),

listed as (
    select
        model,
        min(context_window_tokens) as window_tokens
    from list_models
    group by model
),

days as (
    select
        month_spans.*,
        conversation_days.*,
        case
            when conversation_days.peak_input_tokens is not null
                then coalesce(stated.window_tokens, listed.window_tokens)
        end as window_tokens
    from conversation_days
    inner join month_spans on last_day(conversation_days.day) = month_spans.last_day
    left join stated on conversation_days.workload = stated.workload and conversation_days.model = stated.model
    left join listed on conversation_days.model = listed.model
    where conversation_days.conversation_ref is not null
)

select
    first_day,
    last_day,
    workload,
    grouping(team) = 1 as is_all_teams,
    team,
    conversation_ref,
    min(day) as began_on,
    max(day) as ended_on,
    cast(sum(calls) as bigint) as calls,
    sum(cost) as cost,
    max(peak_input_tokens) as peak_input_tokens,
    max(peak_input_tokens / nullif(window_tokens, 0)) as fill,
    min(window_tokens) as smallest_window_tokens,
    max(window_tokens) as largest_window_tokens
from days
group by first_day, last_day, workload, conversation_ref, rollup (team)
