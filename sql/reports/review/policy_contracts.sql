-- The twelve costliest models of each month for which the settings lack a contract fact.
-- owners: filtered

with used as (
    select
        last_day(spend.day) as month_end,
        spend.model,
        sum(spend.cost) as cost,
        min(contracts.context_window_tokens) as context_window_tokens,
        min(contracts.max_output_tokens) as max_output_tokens,
        min(contracts.counter) as counter,
        min(contracts.state) as state
    from daily_spend as spend
    inner join model_contracts as contracts on spend.workload = contracts.workload and spend.model = contracts.model
    where in_months(spend.day) and is_ours(spend.workload, spend.team)
    group by last_day(spend.day), spend.model
)

select
    * exclude (cost),
    count(*) over (partition by month_end) as all_rows
from used
where context_window_tokens is null or max_output_tokens is null or counter is null or state is null
qualify row_number() over (partition by month_end order by cost desc, model asc) <= 12
order by month_end, model
