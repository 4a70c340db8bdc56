-- An invented contract, with other rates for each model.

select
    model,
    0.75 * row_number() over (order by model) as input,
    0.1 * input as cache_read,
    5 * input as output
from events
group by model
