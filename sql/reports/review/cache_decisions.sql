-- The dearest causes of cache misses. A miss after a compaction is part of that compaction's cost.
-- owners: filtered

with causes as (
    select
        last_day(day) as month_end,
        workload,
        cache_miss_cause as cause,
        sum(calls) as calls,
        sum(cache_miss_cost) as saving
    from daily_history
    where in_months(day) and is_ours(workload, team) and cache_miss_cause <> 'compaction'
    group by month_end, workload, cause
)

select
    month_end,
    workload,
    if(cause = 'idle', 'cache', cause) as topic,
    case cause
        when 'idle' then 'Keep the cache alive between turns'
        when 'model_change' then 'Keep each conversation on one model'
        else 'Keep the start of the prompt stable'
    end as action,
    format(
        '{:,} {} paid again for a cached prefix {}', calls, if(calls = 1, 'call', 'calls'),
        case cause
            when 'idle' then 'that had expired. Keeping it longer also costs.'
            when 'model_change' then 'after a change of model.'
            else 'that had changed.'
        end
    ) as evidence,
    saving,
    true as is_ceiling,
    'inferred' as basis
from causes
where saving > 0
qualify row_number() over (partition by month_end order by saving desc, workload asc, cause asc) <= 6
order by month_end asc, saving desc, workload asc, cause asc
