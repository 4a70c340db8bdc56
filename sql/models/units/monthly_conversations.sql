-- A histogram of each month's conversations by their largest prompt. A bin is 1% wider than the one before.
-- refresh: span of month_spans
-- engine: duckdb

select
    first_day,
    last_day,
    workload,
    is_all_teams,
    team,
    cast(floor(70 * log2(peak_input_tokens + 1)) as integer) as size_bin,
    count(*) as conversations,
    count(cost) as priced_conversations,
    sum(cost) as cost,
    cast(sum(peak_input_tokens) as bigint) as peak_input_tokens,
    max(peak_input_tokens) as largest_input_tokens,
    min(smallest_window_tokens) as smallest_window_tokens,
    max(largest_window_tokens) as largest_window_tokens,
    count(fill) as with_window,
    max(fill) as fullest,
    count(*) filter (where fill >= 0.8) as nearly_full
from conversation_months
group by first_day, last_day, workload, is_all_teams, team, size_bin
