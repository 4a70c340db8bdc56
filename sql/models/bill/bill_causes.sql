-- Billed less ledger by cause, at the bill's own grain, with the likely reason where the figures show one.
-- noqa: disable=RF02

with parts as (
    select
        provider,
        day,
        model_key,
        tier,
        token_class,
        uses_list,
        unnest([
            if(usage_left > 0 or usage_left = 0 and extra_tokens > 0, 'unlogged_usage', 'unbilled_usage'),
            'timing', rest_cause
        ]) as cause,
        unnest([null, 'neighbouring_day', rest_reason]) as reason,
        unnest([
            -- Tokens with no cost report and no rate have an unknown value.
            if(not has_cost and usage_cost = 0 and extra_tokens <> 0, null, usage_left), timing_cost, rest
        ]) as amount,
        unnest([
            case
                when counted_by is null then null
                when timing_cost = 0 then abs(extra_tokens)
                else cast(abs(extra_tokens) * (usage_left / usage_cost) as bigint)
            end,
            null, if(rest_cause = 'rate', billed_tokens, null)
        ]) as tokens,
        unnest([null, null, if(rest_cause = 'rate', billed_cost, null)]) as billed_cost
    from bill_verdicts
),

others as (
    select
        provider,
        day,
        'non_token' as cause,
        charge as reason,
        model_key,
        amount
    from billed_lines
    where charge not in ('tokens', 'remainder')
    union all
    select
        provider,
        day,
        'non_token' as cause,
        'tool' as reason,
        null as model_key,
        -ledger_cost as amount
    from bill_cells
    where is_fee_apart
    union all
    select
        provider,
        day,
        if(abs(amount) <= rounding, 'rounding', 'unexplained') as cause,
        'invoice_differs' as reason,
        null as model_key,
        amount
    from billed_lines
    where charge = 'remainder'
    union all
    select
        bill_ledger.provider,
        bill_ledger.utc_day as day,
        'timing' as cause,
        'not_billed_yet' as reason,
        bill_ledger.model_key,
        -bill_ledger.cost as amount
    from bill_ledger
    inner join bill_days on bill_ledger.provider = bill_days.provider and bill_ledger.utc_day = bill_days.day
    where bill_days.status = 'not_billed_yet'
),

causes as (
    select *
    from parts
    where amount is distinct from 0
    union all by name
    select
        provider,
        day,
        cause,
        reason,
        if(reason = 'tool', null, model_key) as model_key,
        sum(amount) as amount
    from others
    group by all
    having sum(amount) <> 0
),

names as (
    select distinct
        provider,
        utc_day,
        model,
        model_key
    from bill_ledger
),

-- The summarising calls that the ledger models because no log shows them.
hidden_calls as (
    select
        names.provider,
        coalesce(bill_periods.day, names.utc_day) as day,
        names.model_key,
        sum(compactions.direct_cost) as cost
    from compactions
    inner join names
        on compactions.model = names.model
        and coalesce(cast(compactions.began_at at time zone 'UTC' as date), compactions.day) = names.utc_day
    left join bill_periods on names.provider = bill_periods.provider and names.utc_day = bill_periods.utc_day
    where coalesce(compactions.logged_cost, 0) = 0
    group by all
)

select
    causes.day,
    bill_days.first_day,
    causes.provider,
    coalesce(bill_models.model, causes.model_key) as model,
    causes.tier as service_tier,
    causes.token_class,
    causes.cause,
    case
        when causes.cause = 'unlogged_usage' and bill_days.status = 'outside_logs' then 'outside_logs'
        when
            (causes.cause = 'unlogged_usage' or causes.reason = 'no_quantities')
            and sum(causes.amount) over (partition by causes.provider, causes.day, causes.model_key, causes.cause)
            / hidden_calls.cost between 0.75 and 1.25
            then 'hidden_compaction'
        when
            (causes.cause = 'unlogged_usage' or causes.reason = 'no_quantities' and causes.amount > 0)
            and (bill_days.first_day < logs.first_day or bill_days.day > logs.last_day)
            then 'partly_outside_logs'
        else causes.reason
    end as reason,
    cast(causes.amount as decimal(38, 18)) as amount,
    causes.tokens,
    causes.billed_cost,
    causes.uses_list
from causes
inner join bill_days on causes.provider = bill_days.provider and causes.day = bill_days.day
cross join bill_log_period as logs
left join bill_models on causes.provider = bill_models.provider and causes.model_key = bill_models.model_key
left join hidden_calls
    on causes.provider = hidden_calls.provider and causes.day = hidden_calls.day
    and causes.model_key = hidden_calls.model_key
