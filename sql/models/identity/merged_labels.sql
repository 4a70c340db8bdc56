-- The fields of a call with several facts that merge one by one. Apart from merged_copies, because one grouping
-- with both sets of fields outgrows memory when every call has two records.
-- store: scratch

with merged as (
    select
        call_id,
        -- An estimate names the model that was asked for; the actual, the one that served.
        -- A provider's own log names the model better than a caller's, which may hold a deployment's name.
        -- The digit ranks the copies.
        substring(max(case
            -- These two have Bedrock's routing prefix, which sets the price.
            when log_format = 'bedrock-logs' then '7'
            when has_actual and model like '%.anthropic.%' then '6'
            when pass_count > 0 then '5'
            when has_actual and log_format in ('responses', 'claude-code') then '4'
            when model = 'unknown-model' then '0'
            when has_actual and log_format not in ('events', 'mapped') then '3'
            when has_actual then '2'
            else '1'
        end || model), 2) as model,
        coalesce(max(provider) filter (where has_actual), max(provider)) as provider,
        coalesce(max(region) filter (where has_actual), max(region)) as region,
        bool_and(is_billed_per_token) as is_billed_per_token,
        max(team) as team,
        max(task_ref) as task_ref,
        max(estimator) as estimator,
        max(policy_version) as policy_version,
        max(policy_mode) as policy_mode,
        max(decision) as decision,
        coalesce(max(nullif(fallback, 'none')), max(fallback)) as fallback,
        max(tool_tokens) as tool_tokens,
        max(web_searches) as web_searches,
        max(file_searches) as file_searches,
        max(input_tokens_estimated) as input_tokens_estimated,
        max(fixed_tokens_estimated) as fixed_tokens_estimated,
        max(new_tokens_estimated) as new_tokens_estimated,
        max(attachment_tokens_estimated) as attachment_tokens_estimated,
        max(tool_result_tokens_estimated) as tool_result_tokens_estimated,
        max(post_compaction_tokens_estimated) as post_compaction_tokens_estimated,
        max(compaction_threshold_tokens) as compaction_threshold_tokens,
        bool_or(compaction_triggered) as compaction_triggered,
        max(actual_basis) as actual_basis,
        min(quality_anchor_status) as quality_anchor_status,  -- `fail` sorts first.
        coalesce(max(result) filter (where has_actual), max(result)) as result,
        coalesce(max(nullif(error_class, 'none')), max(error_class)) as error_class,
        max(latency_ms) as latency_ms
    from copied_facts
    group by call_id
)

select columns(lambda name: name not in getvariable('unlogged_fields'))  -- noqa: AL03
from merged
