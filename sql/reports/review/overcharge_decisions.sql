-- What each provider billed above the ledger's rates.

select
    last_day(last_day) as month_end,
    provider,
    arg_max(model, (amount, model)) as model,
    count(distinct model) as models,
    arg_max(reason, (amount, reason)) as reason,
    bool_or(rate_source = 'list') as is_against_list,
    'overcharge' as topic,
    sum(amount) as saving,
    'inferred' as basis
from bill_disputes
where in_months(last_day)
group by month_end, provider
qualify row_number() over (partition by month_end order by saving desc, provider asc) <= 3
order by month_end asc, saving desc, provider asc
