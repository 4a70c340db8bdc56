-- Writes down what must outlive the calls in `leaving`.
-- noqa: disable=AM04, RF02

create or replace temp table leaving_totals as
with sums as (
    select
        calls.day,
        calls.workload,
        calls.team,
        calls.call_kind,
        calls.is_billed_per_token,
        calls.card_id,
        -- Calls that differ in these are not summed, so that every total of the ledger can still be told.
        calls.rate_source,
        calls.cache_read_tokens is null as lacks_cache_fields,
        calls.turn_number is not null as has_turn_number,
        calls.conversation_ref is not null as has_conversation,
        parts.basis,
        parts.fixed_source,
        parts.cache_miss_cause,
        list(calls.call_id) as call_ids,
        max(calls.event_time) as last_event_at,
        cast(avg(coalesce(calls.input_tokens, 0)) as bigint) as band_tokens,
        sum(calls.calls) as calls,
        sum(calls.calls_without_usage) as calls_without_usage,
        sum(calls.calls_missing_a_count) as calls_missing_a_count,
        sum(calls.estimates_without_actual) as estimates_without_actual,
        sum(calls.actuals_without_estimate) as actuals_without_estimate,
        sum(calls.calls_matched_by_size) as calls_matched_by_size,
        sum(calls.calls_with_conflicting_copies) as calls_with_conflicting_copies,
        sum(calls.input_tokens) as input_tokens,
        sum(calls.uncached_tokens) as uncached_tokens,
        sum(calls.cache_read_tokens) as cache_read_tokens,
        sum(calls.cache_write_tokens) as cache_write_tokens,
        sum(calls.cache_write_long_tokens) as cache_write_long_tokens,
        sum(calls.audio_input_tokens) as audio_input_tokens,
        sum(calls.cached_audio_tokens) as cached_audio_tokens,
        sum(calls.output_tokens) as output_tokens,
        sum(calls.reasoning_tokens) as reasoning_tokens,
        sum(calls.audio_output_tokens) as audio_output_tokens,
        sum(calls.image_output_tokens) as image_output_tokens,
        sum(calls.tool_tokens) as tool_tokens,
        sum(calls.web_searches) as web_searches,
        sum(calls.file_searches) as file_searches,
        sum(calls.requests) as requests,
        sum(parts.fixed_tokens) as fixed_tokens,
        sum(parts.history_tokens) as history_tokens,
        sum(parts.unattributed_tokens) as unattributed_tokens,
        sum(parts.new_tokens) as new_tokens,
        sum(parts.attachment_tokens) as attachment_tokens,
        sum(parts.tool_result_tokens) as tool_result_tokens,
        sum(parts.cache_miss_tokens) as cache_miss_tokens,
        sum(parts.fixed_cost) as fixed_cost,
        sum(parts.history_cost) as history_cost,
        sum(parts.unattributed_cost) as unattributed_cost,
        sum(parts.attachment_cost) as attachment_cost,
        sum(parts.tool_result_cost) as tool_result_cost,
        sum(parts.cache_miss_cost) as cache_miss_cost,
        sum(calls.cost - calls.output_cost - calls.fee_cost) as input_cost
    from counted_calls as calls
    inner join leaving on calls.call_id = leaving.call_id
    left join turn_allocations as parts on calls.call_id = parts.call_id
    group by all
)

select
    sums.* exclude (
        card_id, rate_source, lacks_cache_fields, last_event_at, uncached_tokens, audio_input_tokens,
        cached_audio_tokens, reasoning_tokens, audio_output_tokens, image_output_tokens,
        tool_tokens, web_searches, file_searches, requests
    ),
    rate_cards.logged_model,
    rate_cards.logged_provider,
    rate_cards.service_tier,
    rate_cards.region,
    (select count(*) from pruned_totals) + row_number() over () as total_id,
    greatest(date_trunc('hour', sums.last_event_at), make_timestamptz(rate_cards.from_us)) as priced_at,
    case
        when sums.calls > sums.calls_without_usage then map(token_classes(), call_quantities(sums))
        else map([], [])
    end as quantities
from sums
inner join rate_cards on sums.card_id = rate_cards.card_id;

insert into pruned_totals by name
select * exclude (call_ids) from leaving_totals;

create or replace temp table leaving_replies as
with members as (
    select
        total_id,
        unnest(call_ids) as call_id
    from leaving_totals
),

passes as (
    select
        fact_calls.call_id,
        max(facts.pass_count) as pass_count
    from fact_calls
    inner join facts on fact_calls.fact_id = facts.fact_id
    where facts.pass_count > 0
    group by fact_calls.call_id
)

select
    members.call_id,
    members.total_id,
    priced_calls.output_tokens,
    priced_calls.reasoning_tokens,
    priced_calls.audio_output_tokens,
    priced_calls.image_output_tokens,
    priced_calls.web_searches,
    priced_calls.file_searches,
    coalesce(passes.pass_count, 0) as pass_count,
    (select count(*) from pruned_replies) + row_number() over () as call_number
from priced_calls
inner join members on priced_calls.call_id = members.call_id
left join passes on priced_calls.call_id = passes.call_id
where priced_calls.has_actual;

insert into pruned_replies by name
select * exclude (call_id) from leaving_replies;

insert into pruned_compactions by name
select
    day,
    workload,
    model,
    tokens_before,
    tokens_after,
    logged_cost,
    direct_cost,
    cache_effect_cost,
    retry_cost,
    compaction_cost,
    saving_per_turn,
    break_even_turns,
    reuse_turns,
    net_saving,
    is_failed,
    basis,
    context_window_tokens
from compaction_economics
where stream_id in (select leaving.stream_id from leaving);

insert into pruned_buckets by name
select *
from variance_buckets
anti join pruned_buckets using (workload, model, estimator, first_day)
where variance_buckets.first_day < getvariable('pruned_before');

insert into pruned_fixed by name
with touched as (
    select distinct
        priced_calls.workload,
        priced_calls.model,
        cast(date_trunc('month', priced_calls.day) as date) as month
    from priced_calls
    inner join leaving on priced_calls.call_id = leaving.call_id
)

select learned_fixed.*
from learned_fixed
semi join touched using (workload, model, month)
anti join pruned_fixed using (workload, model, month);
