-- A number for each workload, model, policy version and month, which is cheaper to sort than the four.
-- store: scratch

with traffic as (
    select distinct
        workload,
        model,
        coalesce(policy_version, '') as policy_version,
        cast(date_trunc('month', day) as date) as month
    from priced_calls
)

select
    traffic.*,
    call_policies.fixed_tokens as policy_fixed_tokens,
    cast(row_number() over () as integer) as traffic_id,
    cast(dense_rank() over (order by traffic.model) as integer) as model_id
from traffic
inner join call_policies using (workload, model, policy_version)
