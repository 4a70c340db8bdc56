-- Ten rows for each model, nine days apart. Dated rows repeat its prices, so that a plain sum can check the cost.

select
    'model-' || models.number as model,
    date '2026-07-01' + cast(9 * periods.number as integer) as valid_from,
    1 + models.number % 7 as input,
    0.25 as cache_read,
    9 as output
from range(getvariable('models')) as models (number)
cross join range(10) as periods (number)
