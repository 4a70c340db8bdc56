-- What happens on each turn, whatever came before it.

with numbered as (
    select
        workloads.*,
        conversations.conversation_ref,
        conversations.began_at,
        conversations.policy_mode,
        unnest(range(1, conversations.turns + 1)) as turn_number,
        conversations.conversation_ref || ':' || turn_number as turn_key
    from conversations
    inner join workloads on conversations.workload = workloads.workload
),

drawn as (
    select
        conversation_ref,
        turn_number,
        turn_key,
        fixed_tokens,
        case when rolled_out_on is null or policy_mode = 'enforce' then compact_tokens end as compact_tokens,
        long_tailed(turn_key, 'message', message_tokens, 0.7) as message_tokens,
        long_tailed(turn_key, 'reply', reply_tokens, 0.55) as reply_tokens,
        long_tailed(turn_key, 'summary', summary_tokens, 0.2) as summary_tokens,
        case
            when uniform(turn_key, 'attaches') >= attachment_share then 0
            else long_tailed(turn_key, 'attachment', attachment_tokens, 0.4)
        end as attachment_tokens,
        case
            when turn_number = 1 or uniform(turn_key, 'uses tool') >= tool_share then 0
            else long_tailed(turn_key, 'tool result', tool_result_tokens, 0.6)
        end as tool_result_tokens,
        case
            when uniform(turn_key, 'idles') < idle_share then 360 + long_tailed(turn_key, 'pause', 700, 0.7)
            else 20 + least(240, long_tailed(turn_key, 'pause', pause_seconds, 0.6))
        end as pause_seconds,
        if(caching = 'automatic', 1800, 300) as cache_seconds,
        coalesce(began_at >= summaries_fail_from, false) and uniform(turn_key, 'summary fails') < 0.2
            as would_summary_fail,
        uniform(turn_key, 'retries') < 0.012 as is_retried
    from numbered
)

select
    *,
    message_tokens + attachment_tokens + tool_result_tokens as new_tokens,
    pause_seconds > cache_seconds as was_idle
from drawn
