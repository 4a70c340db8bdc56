-- Each day's calls by how they ended, and a histogram of their latency by input size. Pruned calls are left out.
-- A size band is twice as wide as the one before, and a latency bin 9% wider.
-- refresh: day

with binned as (
    select
        day,
        workload,
        team,
        case
            when error_class <> 'none' or result in ('failed', 'error') or quality_anchor_status = 'fail' then 'failed'
            when retry_count > 0 then 'retry'
            when error_class is not null or result is not null then 'sound'
            else 'unknown'
        end as outcome,
        case
            when latency_ms is not null and input_tokens is not null
                then cast(floor(log2(greatest(input_tokens, 500) / 500)) as integer)
        end as size_band,
        cast(floor(8 * log2(latency_ms + 1)) as integer) as latency_bin,
        case when call_kind = 'turn' and cost is not null and retry_count = 0 then 1 else 0 end as priced_turns,
        latency_ms,
        has_actual,
        cost
    from priced_calls
)

select
    day,
    workload,
    team,
    outcome,
    size_band,
    latency_bin,
    count(*) as calls,
    count(*) filter (where not has_actual) as calls_without_usage,
    cast(sum(priced_turns) as bigint) as priced_turns,
    cast(sum(latency_ms) as bigint) as latency_ms,
    sum(cost) as cost
from binned
group by day, workload, team, outcome, size_band, latency_bin
