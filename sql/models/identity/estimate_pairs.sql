-- Each estimate logged on its own, with the actual it belongs to.
-- grain: estimate_identity
-- store: scratch

with lone_estimates as (
    select *
    from pairing_candidates
    where has_lone_estimate and not has_actual
),

-- An actual with an estimate of its own is joined only by that same estimate, logged ahead of the call.
-- Another number is another attempt, such as one that the policy stopped.
lone_actuals as (
    select actuals.*
    from pairing_candidates as actuals
    where
        actuals.has_actual
        and not actuals.has_lone_estimate
        and (
            actuals.input_tokens_estimated is null
            or exists (
                select 1 from lone_estimates
                where
                    lone_estimates.turn_key = actuals.turn_key
                    and lone_estimates.input_tokens_estimated = actuals.input_tokens_estimated
            )
            or actuals.request_id in (select lone_estimates.request_id from lone_estimates)
        )
),

halves as (
    select * from lone_estimates
    union all
    select * from lone_actuals
),

-- A caller's id, where only one of the two records names the workload or the conversation.
by_id as (
    select
        min(identity) filter (where not has_actual) as estimate_identity,
        min(identity) filter (where has_actual) as actual_identity
    from halves
    where request_id is not null
    group by request_id, retry_count
    having
        count(*) = 2
        and count(*) filter (where has_actual) = 1
        and min(workload) is not distinct from max(workload)
        and min(conversation_ref) is not distinct from max(conversation_ref)
        and min(turn_number) is not distinct from max(turn_number)
),

paired_by_id as (
    select estimate_identity as identity from by_id
    union all
    select actual_identity as identity from by_id
),

-- In time order within a turn, the gap from each record to a following one of the other kind.
gaps as (
    select
        halves.identity,
        halves.turn_key,
        halves.event_time,
        halves.has_actual,
        lead(halves.identity) over turn_order as next_identity,
        case
            when lead(halves.has_actual) over turn_order <> halves.has_actual
                then epoch_us(lead(halves.event_time) over turn_order) - epoch_us(halves.event_time)
        end as gap
    from halves
    anti join paired_by_id on halves.identity = paired_by_id.identity
    where halves.turn_key is not null
    window turn_order as (partition by halves.turn_key order by halves.event_time, halves.has_actual, halves.identity)
),

neighbours as (
    select
        identity,
        turn_key,
        event_time,
        has_actual,
        next_identity,
        gap is not null
        and coalesce(gap < lag(gap) over turn_order, true)
        and coalesce(gap <= lead(gap) over turn_order, true) as is_nearest
    from gaps
    window turn_order as (partition by turn_key order by event_time, has_actual, identity)
),

-- Whatever is left of a turn pairs off in time order.
leftovers as (
    select
        neighbours.identity,
        neighbours.turn_key,
        neighbours.has_actual,
        row_number() over (
            partition by neighbours.turn_key, neighbours.has_actual order by neighbours.event_time, neighbours.identity
        ) as place
    from neighbours
    anti join neighbours as earlier on neighbours.identity = earlier.next_identity and earlier.is_nearest
    where not neighbours.is_nearest
)

select
    estimate_identity,
    actual_identity
from by_id

union all

select
    case when has_actual then next_identity else identity end as estimate_identity,
    case when has_actual then identity else next_identity end as actual_identity
from neighbours
where is_nearest

union all

select
    min(identity) filter (where not has_actual) as estimate_identity,
    min(identity) filter (where has_actual) as actual_identity
from leftovers
group by turn_key, place
having count(*) = 2
