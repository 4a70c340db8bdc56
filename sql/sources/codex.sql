-- Codex rollouts: a record per call, and a marker per compaction. A line takes its context from those above it.
-- noqa: disable=AL03, LT02, LT14, PRS, RF02, ST05

-- A fork repeats its parent's session_meta after its own.
with threads as (
    select
        file_id,
        arg_min_null(thread, line) as thread,
        arg_min_null(parent_thread, line) as parent_thread,
        provider_name(arg_min(provider, line)) as provider,
        arg_min_null(to_reference(thread), line) as thread_ref,
        arg_min_null(span_key, line) as thread_key
    from gathered
    where kind = 'session_meta'
    group by file_id
),

-- Numbers only, because a window over wide rows, text or structs is several times slower.
marks as (
    select
        file_id,
        record_number,
        if(kind = 'turn_context' and model is not null, record_number, null) as model_mark,
        if(kind = 'thread_settings_applied', record_number, null) as tier_mark,
        if(total.size <> 0, record_number, null) as total_mark,
        if(kind = 'token_usage_record', line, null) as record_mark
    from gathered
),

pointers as (
    select
        record_number,
        max(model_mark) over above as model_at,
        max(tier_mark) over above as tier_at,
        max(total_mark) over above as total_at,
        max(record_mark) over above as last_record_line
    from marks
    window above as (partition by file_id order by record_number rows between unbounded preceding and 1 preceding)
),

placed as (
    select
        gathered.* exclude (
            thread, parent_thread, provider, model, service_tier, is_link, trace_id, conversation_ref, span_key,
            parent_key
        ),
        pointers.last_record_line,
        models.model,
        tiers.service_tier,
        totals.total as last_total
    from gathered
    inner join pointers on gathered.record_number = pointers.record_number
    left join (from gathered where kind = 'turn_context') as models on pointers.model_at = models.record_number
    left join (from gathered where kind = 'thread_settings_applied') as tiers on pointers.tier_at = tiers.record_number
    left join (from gathered where total.size <> 0) as totals on pointers.total_at = totals.record_number
),

-- A total that falls below half was reset. A smaller fall is a stale event.
changes as (
    select
        *,
        coalesce(total.size * 2 < last_total.size, false) as is_reset,
        sum(cast(is_reset as integer)) over (partition by file_id order by line) as resets
    from placed
    where kind = 'token_count' and total.size <> 0 and total is distinct from last_total
),

steps as (
    select
        *,
        max(total) over (
            partition by file_id, resets order by line rows between unbounded preceding and 1 preceding
        ) as peak,
        lag(line, 1, 0) over (partition by file_id order by line) as last_change_line,
        row_number() over (partition by file_id, resets, total order by line) = 1 as is_new,
        dense_rank() over (partition by file_id, total order by resets) as occurrence
    from changes
),

counter_calls as (
    select
        * exclude (own),
        coalesce(own, {
            'size': total.size - coalesce(peak.size, 0),
            'prompt': total.prompt - coalesce(peak.prompt, 0),
            'cached': total.cached - coalesce(peak.cached, 0),
            'written': total.written - coalesce(peak.written, 0),
            'reply': total.reply - coalesce(peak.reply, 0),
            'reasoning': total.reasoning - coalesce(peak.reasoning, 0)
        }) as own,
        concat_ws('-', total.prompt, total.cached, total.reply, occurrence) as counter
    from steps
    where is_new and (steps.own.size <> 0 or steps.own is null and total.size not between 0 and coalesce(peak.size, 0))
),

-- Newer versions write each call both ways. The record has the id; the event has the counter that forks copy.
twins as (
    select
        records.file_id,
        records.line as record_line,
        counter_calls.line as counter_line,
        counter_calls.counter,
        counter_calls.own.size = records.own.size as is_same_size
    from counter_calls
    inner join placed as records
        on counter_calls.file_id = records.file_id and counter_calls.last_record_line = records.line
    where records.line > counter_calls.last_change_line
),

lone_records as (
    select placed.*
    from placed
    anti join twins on placed.file_id = twins.file_id and placed.line = twins.record_line and twins.is_same_size
    where placed.kind = 'token_usage_record'
),

wanted as (
    select
        placed.*,
        twins.counter
    from placed
    left join twins on placed.file_id = twins.file_id and placed.line = twins.record_line
    where placed.kind = 'token_usage_record' or placed.problem is not null
    union all by name
    select counter_calls.*
    from counter_calls
    anti join twins on counter_calls.file_id = twins.file_id and counter_calls.line = twins.counter_line
    -- The event may also come first.
    anti join lone_records
        on counter_calls.file_id = lone_records.file_id and counter_calls.total = lone_records.last_total
        and counter_calls.own.prompt = lone_records.own.prompt and counter_calls.own.reply = lone_records.own.reply
    union all by name
    select
        *,
        concat_ws('-', 'compacted', last_total.prompt, last_total.reply, response_id) as counter
    from placed
    where kind = 'compacted'
),

threaded as (
    select
        wanted.*,
        threads.* exclude (file_id)  -- noqa: RF02
    from wanted
    left join threads on wanted.file_id = threads.file_id
),

counted as (
    select
        *,
        event_counts(own.prompt, own.cached, own.written, null, own.reply, own.reasoning, null, null, null) as counts,
        kind = 'token_usage_record' and response_id is not null as has_id,
        coalesce(paying_thread <> thread, false) as is_copied
    from threaded
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    problem,
    event_time,
    if(has_id, response_id, thread || ':' || counter) as request_id,
    has_id as is_provider_id,
    coalesce(kind = 'compacted', false) as is_marker,
    case
        when has_id and response_id in (
            select gathered.response_id from gathered
            where gathered.kind = 'compacted'
        ) then 'compaction'
    end as call_kind,
    if(is_copied, paying_thread, coalesce(parent_thread, thread)) as conversation_ref,
    case when parent_thread is not null and not is_copied then 'agent-' || thread else 'main' end as stream,
    coalesce(model, 'unknown-model') as model,
    provider,
    tier_word(service_tier) as service_tier,
    unnest(counts),
    to_notes(
        gaps := lifetime_gap(counts, null),
        trace := thread_ref,
        span := thread_key,
        revision := to_reference(counter)
    ) as notes
from counted
