-- Calls in logs of different formats with the same model, input and output within a minute.
-- Those that match each other and nothing else are one call, unless the application gave each its own id and
-- workload. Otherwise all are kept and reported.
-- grain: identity, twin_identity
-- refresh: conversation

with sized as (
    select
        pairing_candidates.identity,
        pairing_candidates.fact_id,
        pairing_candidates.event_time,
        pairing_candidates.has_provider_id,
        pairing_candidates.stated_workload,
        pairing_candidates.input_tokens,
        pairing_candidates.output_tokens,
        pairing_candidates.first_format as log_format,
        pairing_candidates.format_bits,
        undated(coalesce(aliases.model, pairing_candidates.model)) as model,
        epoch_us(pairing_candidates.event_time) // 60000000 as minute
    from pairing_candidates
    left join aliases on pairing_candidates.model = aliases.alias
    where pairing_candidates.has_actual
),

-- Joining on the minute keeps a day of identical calls from being compared pair by pair.
nearby as (
    select
        sized.*,
        sized.minute + steps.step as near_minute
    from sized
    cross join (values (-1), (0), (1)) as steps (step)
    where sized.log_format > (select min(pairing_candidates.first_format) from pairing_candidates)
),

pairs as (
    select
        sized.identity,
        nearby.identity as twin_identity,
        sized.fact_id,
        nearby.fact_id as twin_fact_id,
        sized.log_format,
        sized.event_time,
        sized.model,
        sized.input_tokens,
        sized.output_tokens,
        coalesce(sized.stated_workload <> nearby.stated_workload, false) as is_contradicted
    from sized
    inner join nearby
        on sized.model = nearby.model
        and sized.input_tokens = nearby.input_tokens
        and sized.output_tokens = nearby.output_tokens
        and sized.minute = nearby.near_minute
        and sized.log_format < nearby.log_format
    where
        abs(epoch_us(sized.event_time) - epoch_us(nearby.event_time)) <= 60000000
        and (sized.format_bits & nearby.format_bits) = 0
        -- Two different ids from the provider are two calls, however alike.
        and not (sized.has_provider_id and nearby.has_provider_id)
),

ends as (
    select
        identity,
        twin_identity as other,
        is_contradicted
    from pairs
    union all
    select
        twin_identity as identity,
        identity as other,
        is_contradicted
    from pairs
),

-- Each record with all that it matches, itself included. One call in several logs gives every member the same circle.
circles as (
    select
        identity,
        least(identity, min(other)) as circle,
        count(*) as matches
    from ends
    group by identity
),

closed as (
    select circles.circle
    from ends
    inner join circles on ends.identity = circles.identity
    inner join circles as others on ends.other = others.identity
    group by circles.circle
    having
        bool_and(circles.circle = others.circle and not ends.is_contradicted)
        and min(circles.matches) = count(distinct circles.identity) - 1
)

select
    pairs.identity,
    pairs.twin_identity,
    pairs.fact_id,
    pairs.twin_fact_id,
    pairs.event_time,
    pairs.model,
    pairs.input_tokens,
    pairs.output_tokens,
    closed.circle is not null as is_one_call,
    -- The call keeps the identity that it has in the format whose name sorts first.
    pairs.log_format = min(pairs.log_format) over (partition by circles.circle) as keeps_identity
from pairs
inner join circles on pairs.identity = circles.identity
left join closed on circles.circle = closed.circle
