-- What the ledger calls each model that meets a bill.
-- grain: provider, model_key

select
    provider,
    model_key,
    min(model) as model
from bill_ledger
group by provider, model_key
