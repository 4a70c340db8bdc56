-- The rows of owner_bridges.
-- One thing changes at a time, in the order of the drivers, so each is valued at the old prices of those after it.
-- refresh: span of spend_spans
-- noqa: disable=LT09, RF02

with marked as (
    select
        *,
        bool_or(is_unpriced and token_class = 'call') over (partition by month, scope, name, workload, model_key)
            as is_model_unpriced
    from bridge_cells
),

sorted as (
    select
        *,
        -- Caching moves tokens between the classes of one kind, and the choice of model moves a kind between models.
        case
            when token_class like 'cache%' then 'input'
            when token_class = 'audio_cache_read' then 'audio_input'
            else token_class
        end as kind,
        -- What cannot be compared is set apart whole.
        case
            when sum(old_quantity) over owner = 0 then 'new_workloads'
            when sum(new_quantity) over owner = 0 then 'ended_workloads'
            when is_unpriced or is_model_unpriced then 'unpriced'
            when sum(if(token_class = 'call' and not is_model_unpriced, old_quantity, 0)) over owner = 0 then 'unpriced'
            when is_fee(token_class) then 'fees'
        end as apart,
        sum(if(token_class = 'call', new_quantity, 0)) over owner
        / nullif(sum(if(token_class = 'call', old_quantity, 0)) over owner, 0) as growth
    from marked
    window owner as (partition by month, scope, name, workload)
),

priced as (
    select
        *,
        sum(if(token_class = 'call', new_quantity, 0)) over owner
        / nullif(sum(if(token_class = 'call', old_quantity, 0)) over owner, 0) as priced_growth,
        -- What is new has no old price. It stands at its own, and so is no change of rates.
        coalesce(old_cost / nullif(old_quantity, 0), new_cost / new_quantity) as class_price,
        sum(old_cost) over model / nullif(sum(old_quantity) over model, 0) as model_price,
        sum(old_cost) over kind_of_token / nullif(sum(old_quantity) over kind_of_token, 0) as kind_price,
        case
            when bool_or(is_unpriced) over whole_kind
                then sum(new_quantity) over whole_kind / nullif(sum(old_quantity) over whole_kind, 0)
        end as kind_growth
    from sorted
    window
        owner as (partition by month, scope, name, workload, apart),
        whole_kind as (partition by month, scope, name, workload, is_model_unpriced, kind),
        kind_of_token as (partition by month, scope, name, workload, apart, kind),
        model as (partition by month, scope, name, workload, apart, kind, model_key, above_tokens)
),

steps as (
    select
        month,
        scope,
        name,
        workload,
        apart,
        new_cost - old_cost as change,
        old_cost * coalesce(growth, 1) as at_new_volume,
        -- Calls that moved to a model with no rate, or from one, are no change of volume.
        old_cost * coalesce(priced_growth, 1) as at_priced_volume,
        new_quantity * coalesce(kind_price, class_price) as at_priced_size,
        -- Nor are tokens that moved to a class with no rate a change of size.
        if(kind_price is null, at_priced_size, coalesce(old_cost * kind_growth, at_priced_size)) as at_new_size,
        new_quantity * coalesce(model_price, class_price) as at_new_mix,
        new_quantity * class_price as at_new_caching,
        if(
            is_in_one_currency and old_quoted_cost > 0 and new_quoted_cost > 0,
            old_cost / old_quoted_cost * new_quoted_cost, cast(new_cost as double)
        ) as at_new_rates,
        [
            at_new_volume - old_cost, at_new_size - at_priced_volume, at_new_mix - at_priced_size,
            at_new_caching - at_new_mix, at_new_rates - at_new_caching, new_cost - at_new_rates,
            round(at_priced_volume - at_new_volume + at_priced_size - at_new_size, 7)
        ] as moves
    from priced
),

-- Floats become decimals before they are summed, so that no sum depends on the order of its rows.
entries as (
    select
        month, scope, name, workload,
        unnest(['volume', 'tokens_per_call', 'model_mix', 'cache_efficiency', 'rates', 'exchange_rates', 'unpriced'])
            as driver,
        if(apart is null, cast(unnest(moves) as decimal(38, 12)), 0) as amount,
        cast(0 as decimal(38, 18)) as change
    from steps
    union all
    select
        month, scope, name, workload, coalesce(apart, 'volume') as driver, if(apart is null, 0, change) as amount,
        change
    from steps
),

drivers as (
    select
        month, scope, name, workload, driver,
        list_position([
            'volume', 'tokens_per_call', 'model_mix', 'cache_efficiency', 'rates', 'exchange_rates', 'new_workloads',
            'ended_workloads', 'fees', 'unpriced'
        ], driver) as position,
        if(position <= 6, cast(round(sum(amount), 7) as decimal(38, 18)), sum(amount)) as rounded,
        sum(sum(change) - rounded) over owner as remainder,
        row_number() over (owner order by position > 6, abs(rounded) desc, position) = 1 as is_largest
    from entries
    group by month, scope, name, workload, driver
    window owner as (partition by month, scope, name, workload)
)

select
    spend_spans.*,
    scope,
    name,
    workload,
    driver,
    position,
    -- The largest driver takes what rounding left. Anything more stays missing, for the audit to find.
    rounded + if(is_largest and abs(remainder) < 0.001, remainder, 0) as amount
from drivers
inner join spend_spans on drivers.month = spend_spans.month
where position <= 5 or rounded <> 0
