-- One conversation call by call: its cost as tokens times rates per million, where that went, and any compaction.

with chosen as (
    select *
    from priced_calls
    where conversation_ref = $conversation  -- noqa: LXR, PRS
),

-- Narrowed by name: a join alone would have every call in the ledger allocated first.
parts as (
    select *
    from turn_allocations
    where conversation_ref = $conversation  -- noqa: LXR, PRS
),

quantities as (
    select
        call_id,
        card_id,
        unnest(token_classes()) as token_class,
        unnest(call_quantities(chosen)) as quantity,
        generate_subscripts(token_classes(), 1) as place
    from chosen
),

sums as (
    select
        quantities.call_id,
        string_agg(
            format('{:,} {} × ', quantities.quantity, quantities.token_class)
            || coalesce(plain_number(card_rates.per_million), '(no rate)'),
            ' + ' order by quantities.place
        ) as arithmetic
    from quantities
    left join card_rates
        on quantities.card_id = card_rates.card_id and quantities.token_class = card_rates.token_class
    where is_billable(quantities.token_class, quantities.quantity, card_rates.rate)
    group by quantities.call_id
),

compacted as (
    select
        workload,
        stream,
        turn_number,
        concat(
            status, ' (', basis, '): ', format('{:,} → {:,} tokens; ', tokens_before, tokens_after),
            'cost ' || plain_number(compaction_cost) || ' = direct ' || plain_number(direct_cost) || ' + cache effect '
            || plain_number(cache_effect_cost) || ' + retries ' || plain_number(retry_cost) || '; ',
            'needs ' || break_even_turns || ' turn(s), ', 'got ', reuse_turns,
            format(' within a window of {:,}', context_window_tokens),
            '; net ' || plain_number(net_saving) || ' = ' || reuse_turns || ' × ' || plain_number(saving_per_turn)
            || ' − ' || plain_number(compaction_cost)
        ) as compaction
    from compactions
    where conversation_ref = $conversation  -- noqa: LXR, PRS
),

turn_starts as (
    select
        workload,
        stream,
        turn_number,
        arg_min(call_id, (call_kind, retry_count, event_time, call_id)) as call_id,
        -- The last turn also takes any compaction that no call followed.
        case when turn_number = max(turn_number) over (partition by workload, stream) then 9223372036854775807
            else turn_number
        end as reach
    from chosen
    group by workload, stream, turn_number
),

-- A compaction is shown once, at the first call from its turn on.
notes as (
    select
        turn_starts.call_id,
        string_agg(compacted.compaction, ' | ' order by compacted.turn_number) as compaction
    from compacted
    asof join turn_starts
        on compacted.workload = turn_starts.workload
        and compacted.stream = turn_starts.stream
        and compacted.turn_number <= turn_starts.reach
    group by turn_starts.call_id
)

select
    chosen.workload,
    chosen.conversation_ref,
    chosen.stream,
    chosen.turn_number,
    chosen.call_kind,
    chosen.retry_count,
    chosen.event_time,
    chosen.model,
    chosen.input_tokens_estimated,
    chosen.input_tokens,
    chosen.cache_read_tokens,
    chosen.output_tokens,
    parts.fixed_tokens,
    parts.history_tokens,
    parts.new_tokens,
    parts.unattributed_tokens,
    parts.basis,
    parts.fixed_cost,
    parts.history_cost,
    parts.new_cost,
    parts.unattributed_cost,
    chosen.output_cost,
    parts.cache_miss_cost,
    parts.cache_miss_cause,
    chosen.cost,
    chosen.unpriced_tokens,
    chosen.rate_source,
    sums.arithmetic,
    notes.compaction
from chosen
left join parts on chosen.call_id = parts.call_id
left join sums on chosen.call_id = sums.call_id
left join notes on chosen.call_id = notes.call_id
order by
    chosen.workload, chosen.stream <> 'main', chosen.stream, chosen.turn_number, chosen.call_kind, chosen.retry_count,
    chosen.event_time
