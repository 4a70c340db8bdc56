-- The largest differences behind a bill incident.

with causes as (
    select
        bill_causes.*,
        20 * abs(bill_causes.amount)
        >= max(abs(bill_causes.amount)) over (partition by bill_causes.model, bill_causes.cause) as is_material
    from bill_causes
    inner join incident
        on bill_causes.provider = incident.provider and last_day(bill_causes.day) = last_day(incident.onset_day)
    where is_gap(bill_causes.cause, bill_causes.reason)
)

select
    provider,
    model,
    cause,
    first(reason order by abs(amount) desc, reason asc) as reason,
    min(first_day) filter (where is_material) as first_day,
    max(day) filter (where is_material) as last_day,
    sum(amount) as amount
from causes
group by provider, model, cause
having abs(sum(amount)) >= 0.01
order by abs(sum(amount)) desc, model asc, cause asc
limit 5
