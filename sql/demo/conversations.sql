-- One row per conversation: more on weekdays and in office hours, and a few more each week.

with days as (
    select
        workloads.workload,
        date '2026-07-01' + cast(offsets.days as integer) as day,
        getvariable('scale') * workloads.weekday_conversations * (1 + 0.002 * offsets.days)
        * case when isodow(day) > 5 then workloads.weekend_share when isodow(day) = 5 then 0.85 else 1 end
        * (1 + 0.1 * bell(workloads.workload || day, 'volume')) as volume
    from workloads
    cross join range(92) as offsets (days)
),

numbered as (
    select
        workload,
        day,
        unnest(range(cast(ceil(volume) as bigint))) as number
    from days
),

named as (
    select
        workload,
        day,
        number,
        'conv_' || left(md5(concat_ws(':', getvariable('seed'), workload, day, number)), 12) as conversation_ref
    from numbered
)

select
    workloads.workload,
    named.conversation_ref,
    'task_' || left(md5(
        named.workload || named.day || ':' || named.number // workloads.conversations_per_task
    ), 10) as task_ref,
    named.day + to_seconds(cast(3600 * (13.5 + 3.3 * bell(named.conversation_ref, 'hour')) as integer)) as began_at,
    least(150, long_tailed(named.conversation_ref, 'turns', workloads.usual_turns, workloads.turns_spread)) as turns,
    -- One draw for the whole conversation: its language and subject decide how far off the estimator is.
    workloads.usual_bias
    + if(workloads.estimator = 'count-tokens-api', 0.003, 0.025) * bell(named.conversation_ref, 'error') as bias,
    case
        when named.day >= workloads.trial_from and uniform(named.conversation_ref, 'trial') < 0.15
            then workloads.trial_model
        else workloads.model
    end as model,
    case
        when named.day >= workloads.released_on then workloads.released_version
        when named.day >= workloads.rolled_out_on then workloads.rolled_out_version
        else workloads.policy_version
    end as policy_version,
    case
        when named.day >= workloads.rolled_out_on
            then if(uniform(named.conversation_ref, 'enforced') < 0.5, 'enforce', 'observe')
    end as policy_mode,
    if(named.day >= workloads.released_on, workloads.uncounted_tokens, 0) as uncounted_tokens
from named
inner join workloads on named.workload = workloads.workload
