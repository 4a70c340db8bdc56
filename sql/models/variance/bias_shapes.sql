-- For each spell of bias: the shape of the error, and what differed from the two weeks before it.
-- refresh: span of bias_spells

with affected as (
    select
        breaches.spell,
        estimate_errors.estimated_tokens::double as estimate,
        estimate_errors.error_tokens::double as error,
        estimate_errors.error_tokens / estimate_errors.estimated_tokens as relative_error,
        (
            estimate_errors.estimated_tokens - estimate_errors.fixed_tokens_estimated
            - estimate_errors.new_tokens_estimated
        )::double as logged_history,
        coalesce(estimate_errors.fixed_tokens_estimated, breaches.fixed_tokens) as fixed_tokens,
        estimate_errors.turn_number
    from estimate_errors
    inner join bias_spells as breaches
        on estimate_errors.workload = breaches.workload
        and estimate_errors.model = breaches.model
        and estimate_errors.estimator = breaches.estimator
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
    from bias_spells as breaches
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
    bias_spells.*,
    fits.p95_error,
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
from bias_spells
left join fits on bias_spells.spell = fits.spell
left join changes on bias_spells.spell = changes.spell
