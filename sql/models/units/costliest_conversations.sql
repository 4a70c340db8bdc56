-- Each month's ten costliest conversations of each workload, and of each team within it.
-- refresh: span of month_spans
-- engine: duckdb

select
    first_day,
    last_day,
    workload,
    is_all_teams,
    team,
    conversation_ref,
    began_on,
    ended_on,
    calls,
    peak_input_tokens,
    cost
from conversation_months
where cost is not null
qualify row_number() over (
        partition by last_day, workload, is_all_teams, team order by cost desc, conversation_ref asc
    ) <= 10
