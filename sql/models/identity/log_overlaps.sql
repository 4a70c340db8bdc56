-- Calls in logs of different formats with the same model, input and output within a minute.
-- Where each is the other's only match they are one call; otherwise both are kept and reported.
-- grain: identity, twin_identity

with sized as (
    select
        pairing_candidates.identity,
        pairing_candidates.event_time,
        pairing_candidates.has_provider_id,
        pairing_candidates.input_tokens,
        pairing_candidates.output_tokens,
        pairing_candidates.first_format as log_format,
        undated(coalesce(aliases.model, pairing_candidates.model)) as model,
        epoch_us(pairing_candidates.event_time) // 60000000 as minute
    from pairing_candidates
    left join aliases on pairing_candidates.model = aliases.alias
    where pairing_candidates.first_format = pairing_candidates.last_format and pairing_candidates.has_actual
),

-- Joining on the minute keeps a day of identical calls from being compared pair by pair.
nearby as (
    select
        sized.*,
        sized.minute + steps.step as near_minute
    from sized
    cross join (values (-1), (0), (1)) as steps (step)
    where sized.log_format > (select min(pairing_candidates.first_format) from pairing_candidates)
)

select
    sized.identity,
    nearby.identity as twin_identity,
    sized.event_time,
    sized.model,
    sized.input_tokens,
    sized.output_tokens,
    count(*) over (partition by sized.identity) = 1 and count(*) over (partition by nearby.identity) = 1 as is_one_call
from sized
inner join nearby
    on sized.model = nearby.model
    and sized.input_tokens = nearby.input_tokens
    and sized.output_tokens = nearby.output_tokens
    and sized.minute = nearby.near_minute
    and sized.log_format < nearby.log_format
where
    abs(epoch_us(sized.event_time) - epoch_us(nearby.event_time)) <= 60000000
    -- Two different ids from the provider are two calls, however alike.
    and not (sized.has_provider_id and nearby.has_provider_id)
