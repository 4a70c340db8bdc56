-- For each spell of bias: its size, the shape of the error, and what differed from the two weeks before it.
-- store: scratch

with breaches as (
    select
        bias_episodes.workload,
        bias_episodes.model,
        bias_episodes.estimator,
        bias_episodes.direction,
        bias_episodes.baseline,
        bias_episodes.onset_day,
        bias_episodes.opened_on,
        bias_episodes.resolved_on,
        md5(concat_ws(
            chr(31), bias_episodes.workload, bias_episodes.model, bias_episodes.estimator, bias_episodes.opened_on
        )) as spell,
        max(variance_buckets.last_day) as last_breach_day
    from bias_episodes
    inner join variance_buckets
        on bias_episodes.workload = variance_buckets.workload
        and bias_episodes.model = variance_buckets.model
        and bias_episodes.estimator = variance_buckets.estimator
        and bias_episodes.direction = variance_buckets.verdict
    where variance_buckets.last_day between bias_episodes.opened_on and coalesce(bias_episodes.resolved_on, 'infinity')
    group by all
),

-- From the buckets, which outlive pruned calls.
sizes as (
    select
        breaches.spell,
        cast(sum(variance_buckets.calls) as bigint) as calls,
        sum(variance_buckets.estimated_tokens) as estimated_tokens,
        sum(variance_buckets.actual_tokens - variance_buckets.estimated_tokens) as error_tokens,
        max(variance_buckets.p95_error) as worst_p95_error
    from breaches
    inner join variance_buckets using (workload, model, estimator)
    where variance_buckets.first_day between breaches.onset_day and breaches.last_breach_day
    group by breaches.spell
),

smallest_fixed as (
    select
        workload,
        model,
        min(fixed_tokens) as fixed_tokens
    from learned_fixed
    group by all
),

affected as (
    select
        breaches.spell,
        estimate_errors.estimated_tokens::double as estimate,
        estimate_errors.error_tokens::double as error,
        estimate_errors.error_tokens / estimate_errors.estimated_tokens as relative_error,
        (
            estimate_errors.estimated_tokens - estimate_errors.fixed_tokens_estimated
            - estimate_errors.new_tokens_estimated
        )::double as logged_history,
        coalesce(estimate_errors.fixed_tokens_estimated, smallest_fixed.fixed_tokens) as fixed_tokens,
        estimate_errors.turn_number
    from estimate_errors
    inner join breaches
        on estimate_errors.workload = breaches.workload
        and estimate_errors.model = breaches.model
        and estimate_errors.estimator = breaches.estimator
    left join smallest_fixed on breaches.workload = smallest_fixed.workload and breaches.model = smallest_fixed.model
    where estimate_errors.day between breaches.onset_day and breaches.last_breach_day
),

with_history as (
    select
        *,
        coalesce(logged_history, case when turn_number <= 1 then 0 else estimate - fixed_tokens end) as history
    from affected
),

-- Three one-number explanations of the error, each scored by the squared error it leaves.
fits as (
    select
        spell,
        quantile_disc(abs(relative_error), 0.95) as p95_error,
        sum(error * error) - power(sum(error), 2) / count(*) as offset_misfit,
        sum(error * error) - power(sum(error * estimate), 2) / sum(estimate * estimate) as proportional_misfit,
        -- The request may carry the history twice, or the estimate may.
        case
            when count(history) = count(*)
                then least(sum(power(error - history, 2)), sum(power(error + history / 2, 2)))
        end as doubled_misfit,
        max(estimate) < 1.1 * min(estimate) as is_one_size
    from with_history
    group by all
),

surroundings as (
    select
        breaches.spell,
        estimate_errors.day >= breaches.onset_day as is_after,
        bool_or(estimate_errors.model = breaches.model) as has_model,
        bool_or(estimate_errors.estimator = breaches.estimator) as has_estimator,
        list_sort(list(distinct coalesce(estimate_errors.policy_version, 'none')) filter (
            where estimate_errors.model = breaches.model
        )) as policy_versions,
        median(estimate_errors.fixed_tokens_estimated) filter (
            where estimate_errors.model = breaches.model
        ) as fixed_tokens
    from breaches
    inner join estimate_errors on breaches.workload = estimate_errors.workload
    where
        estimate_errors.day between breaches.onset_day - 15 and breaches.opened_on
        -- The day before the first breach may already hold the change, in too small a share to breach.
        and (estimate_errors.day <> breaches.onset_day - 1)
    group by all
),

changes as (
    select
        earlier.spell,
        concat_ws(
            '; ',
            case when not earlier.has_model then 'the model is new to this workload' end,
            case when not earlier.has_estimator then 'the estimator is new to this workload' end,
            case
                when earlier.has_model and not list_has_all(earlier.policy_versions, later.policy_versions)
                    then concat(
                            'the policy version went from ', array_to_string(earlier.policy_versions, ', '), ' to ',
                            array_to_string(later.policy_versions, ', ')
                        )
            end,
            case
                when abs(later.fixed_tokens - earlier.fixed_tokens) > 0.05 * earlier.fixed_tokens
                    then format(
                            'the fixed prompt went from {:,} to {:,} tokens',
                            earlier.fixed_tokens::bigint, later.fixed_tokens::bigint
                        )
            end
        ) as changed_at_onset
    from surroundings as earlier
    inner join surroundings as later on earlier.spell = later.spell
    where later.is_after and not earlier.is_after
)

select
    breaches.workload,
    breaches.model,
    breaches.estimator,
    breaches.direction,
    breaches.baseline,
    breaches.onset_day,
    breaches.opened_on,
    breaches.resolved_on,
    sizes.calls,
    round(sizes.error_tokens / sizes.estimated_tokens, 9) as bias,
    coalesce(fits.p95_error, sizes.worst_p95_error) as p95_error,
    round(sizes.error_tokens / sizes.calls, 3) as mean_error_tokens,
    case
        when fits.is_one_size is not false then 'unclear'
        when fits.doubled_misfit < least(fits.offset_misfit, fits.proportional_misfit) then 'history_twice'
        when fits.offset_misfit < fits.proportional_misfit then 'offset'
        else 'proportional'
    end as shape,
    case
        when changes.changed_at_onset is null then 'there is no earlier data to compare with'
        when changes.changed_at_onset = '' then 'no logged model, policy, estimator or fixed size changed'
        else changes.changed_at_onset
    end as changed_at_onset
from breaches
inner join sizes on breaches.spell = sizes.spell
left join fits on breaches.spell = fits.spell
left join changes on breaches.spell = changes.spell
