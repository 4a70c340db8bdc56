-- One row per stream, day and thing that the logs leave unsaid.
-- refresh: conversation

with noted as (
    select
        fact_calls.call_id,
        unnest(string_split(fact_notes.gaps, ',')) as gap
    from fact_notes
    inner join fact_calls on fact_notes.fact_id = fact_calls.fact_id
    where fact_notes.gaps is not null
),

-- A copy that states the cache's lifetimes, or the final count, closes the gap for its call.
informed as (
    select
        fact_calls.call_id,
        count(facts.output_tokens) as with_output,
        count(*) filter (where facts.cache_write_tokens + facts.cache_write_long_tokens > 0) as with_writes,
        count(coalesce(facts.input_tokens, facts.output_tokens)) as with_usage
    from fact_calls
    inner join facts on fact_calls.fact_id = facts.fact_id
    where fact_calls.call_id in (select noted.call_id from noted)
    group by fact_calls.call_id
),

-- A compaction whose summarising call was not logged leaves its whole stream's cost too low.
short_streams as (
    select distinct compaction_markers.stream_id
    from compaction_markers
    anti join priced_calls
        on compaction_markers.stream_id = priced_calls.stream_id
        and compaction_markers.turn_number = priced_calls.turn_number
        and priced_calls.call_kind = 'compaction'
),

touched as (
    select
        noted.call_id,
        noted.gap
    from noted
    inner join informed on noted.call_id = informed.call_id
    group by noted.call_id, noted.gap
    having count(*) >= min(case noted.gap
            when 'final_output' then informed.with_output
            when 'cache_lifetime' then informed.with_writes
            when 'input_convention' then informed.with_usage
            else 1
        end)
    union
    select
        priced_calls.call_id,
        'compaction_cost' as gap
    from priced_calls
    inner join short_streams on priced_calls.stream_id = short_streams.stream_id
    -- Once for each sibling that may have made a call just like it, so that the cost is what spend may lack.
    union all
    select
        fact_calls.call_id,
        'parent_thread' as gap
    from superseded_facts
    inner join fact_calls on superseded_facts.counted_fact_id = fact_calls.fact_id
    where superseded_facts.is_assumed
)

select
    priced_calls.stream_id,
    priced_calls.day,
    priced_calls.workload,
    touched.gap,
    count(*) as calls,
    sum(priced_calls.cost) as cost
from touched
inner join priced_calls on touched.call_id = priced_calls.call_id
group by priced_calls.stream_id, priced_calls.day, priced_calls.workload, touched.gap
