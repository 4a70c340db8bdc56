-- What each workload, and each team's share of it, used of each class of each model in the two periods of a bridge.
-- A model's calls are a class of their own, at no cost.
-- store: scratch
-- noqa: disable=LT09

with usage as (
    select
        daily_usage.day,
        daily_usage.workload,
        daily_usage.team,
        concat_ws(
            chr(31), daily_usage.provider, daily_usage.model, daily_usage.service_tier, daily_usage.region
        ) as model_key,
        daily_usage.above_tokens,
        replace(daily_usage.token_class, 'reasoning', 'output') as token_class,
        daily_usage.quantity,
        daily_usage.cost,
        card_rates.quoted_currency,
        daily_usage.quantity * cast(card_rates.quoted_per_million * 0.000001 as decimal(28, 18)) as quoted_cost,
        daily_usage.cost is null as is_unpriced
    from daily_usage
    left join card_rates
        on daily_usage.card_id = card_rates.card_id and daily_usage.token_class = card_rates.token_class
    union all by name
    select
        day,
        workload,
        team,
        concat_ws(chr(31), provider, model, service_tier, region) as model_key,
        'call' as token_class,
        calls - calls_without_usage as quantity,
        rate_source = 'unpriced' as is_unpriced
    from daily_spend
    where calls > calls_without_usage
),

periods as (
    select month, month as first_day, last_day, true as is_new from bridge_periods
    union all
    select month, previous_month as first_day, previous_last_day as last_day, false as is_new from bridge_periods
)

select
    periods.month,
    if(grouping(usage.team) = 0, 'team', 'workload') as scope,
    if(grouping(usage.team) = 0, usage.team, usage.workload) as name,
    usage.workload,
    usage.model_key,
    usage.above_tokens,
    usage.token_class,
    coalesce(sum(usage.quantity) filter (where not periods.is_new), 0) as old_quantity,
    coalesce(sum(usage.quantity) filter (where periods.is_new), 0) as new_quantity,
    coalesce(sum(usage.cost) filter (where not periods.is_new), 0) as old_cost,
    coalesce(sum(usage.cost) filter (where periods.is_new), 0) as new_cost,
    sum(usage.quoted_cost) filter (where not periods.is_new) as old_quoted_cost,
    sum(usage.quoted_cost) filter (where periods.is_new) as new_quoted_cost,
    min(usage.quoted_currency) = max(usage.quoted_currency) as is_in_one_currency,
    bool_or(usage.is_unpriced) as is_unpriced
from usage
inner join periods on date_trunc('month', usage.day) = periods.first_day and usage.day <= periods.last_day
group by
    periods.month, usage.workload, usage.model_key, usage.above_tokens, usage.token_class,
    grouping sets ((), (usage.team))
