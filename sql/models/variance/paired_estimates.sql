-- Each first attempt that has both an estimate and an actual.
-- store: view

with paired as (
    select
        call_id,
        fact_id,
        day,
        workload,
        model,
        coalesce(estimator, 'default') as estimator,
        conversation_ref,
        turn_number,
        policy_version,
        fixed_tokens_estimated,
        new_tokens_estimated,
        compaction_threshold_tokens,
        case
            when actual_basis = 'post_compaction' then post_compaction_tokens_estimated
            else input_tokens_estimated
        end as estimated_tokens,
        input_tokens as actual_tokens
    from priced_calls
    -- Guessing which request an actual belongs to by its nearness would flatter the estimator.
    where
        retry_count = 0
        and input_tokens > 0
        and not (call_kind = 'turn' and compaction_triggered and actual_basis is null)
)

select
    *,
    actual_tokens - estimated_tokens as error_tokens
from paired
where estimated_tokens > 0
