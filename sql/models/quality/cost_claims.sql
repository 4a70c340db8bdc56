-- One row per call and log that states a cost for it, beside ours. A claim is never part of spend. Public.
-- refresh: conversation

with claims as (
    select
        fact_calls.call_id,
        fact_notes.log_format,
        max(fact_notes.claimed_cost) as claimed_cost
    from fact_calls
    inner join fact_notes on fact_calls.fact_id = fact_notes.fact_id
    where fact_notes.claimed_cost is not null
    group by fact_calls.call_id, fact_notes.log_format
),

-- A gateway states one cost for all the passes of a response.
other_passes as (
    select
        request_id,
        sum(cost) as cost
    from priced_calls
    where call_id in (
            select fact_calls.call_id
            from fact_calls
            inner join facts on fact_calls.fact_id = facts.fact_id
            where facts.pass_number > 0
        )
    group by request_id
),

compared as (
    select
        claims.call_id,
        priced_calls.day,
        priced_calls.workload,
        priced_calls.model,
        claims.log_format,
        claims.claimed_cost,
        priced_calls.cost + coalesce(other_passes.cost, 0) as cost,
        -- Gateways state dollars. A mapped column is taken to be in the currency of rates.csv.
        priced_calls.unpriced_tokens = 0
        and settings.currency = if(claims.log_format = 'mapped', settings.rates_currency, 'USD') as is_comparable
    from priced_calls
    inner join claims on priced_calls.call_id = claims.call_id
    left join other_passes on priced_calls.request_id = other_passes.request_id
    cross join settings
)

select
    cast(call_id as varchar) as call_id,
    day,
    workload,
    model,
    log_format,
    claimed_cost,
    cost,
    case when is_comparable then claimed_cost - cost end as difference
from compared
