-- The text of each of the demo's logs: some estimates in a log of their own, some lines lost or damaged.

-- A merge patch removes the keys that it sets to null.
with marked as (
    select
        events.event_time,
        events.request_id,
        coalesce(workloads.logs_estimates_apart, false) as is_apart,
        uniform(events.request_id, 'mishap') as luck,
        events.cached_tokens_actual > 0.5 * events.input_tokens_actual as is_mostly_cached,
        events.input_tokens_actual - events.cached_tokens_actual as uncached_tokens,
        json_object(
            'estimator', null, 'input_tokens_estimated', null, 'fixed_tokens_estimated', null,
            'new_tokens_estimated', null, 'attachment_tokens_estimated', null, 'tool_result_tokens_estimated', null
        ) as without_estimate,
        json_object(
            'input_tokens_actual', null, 'output_tokens_actual', null, 'cached_tokens_actual', null, 'result', null,
            'latency_ms', null
        ) as without_actual,
        json_merge_patch('{}', to_json(events)) as record  -- noqa: RF02
    from events
    inner join workloads on events.workload = workloads.workload
),

patches as (
    select
        *,
        'calls' as log,
        case
            when is_apart then without_estimate
            when luck < 0.0002 then json_object('model', null)
            when luck < 0.0006 and is_mostly_cached then json_object('input_tokens_actual', uncached_tokens)
            else json_object()
        end as patch
    from marked
    where not (is_apart and luck < 0.004)
    union all
    select
        *,
        'estimates' as log,
        without_actual as patch
    from marked
    where is_apart and luck < 0.997
)

select
    log || '-' || left(event_time, 7) || '.jsonl' as file_name,
    string_agg(concat(json_merge_patch(record, patch), chr(10)), '' order by event_time, request_id) as text
from patches
group by file_name
