-- One row per stream, day and thing that the logs leave unsaid.
-- refresh: conversation

with noted as (
    select
        fact_id,
        unnest(string_split(split_part(notes, '|', 1), ',')) as gap
    from whole_facts
    where not starts_with(notes, '|')
),

noted_calls as (
    select
        fact_calls.call_id,
        noted.gap,
        count(*) as copies
    from noted
    inner join fact_calls on noted.fact_id = fact_calls.fact_id
    group by fact_calls.call_id, noted.gap
),

-- A copy that states the cache's lifetimes, or the final count, closes the gap for its call.
closed as (
    select
        noted_calls.call_id,
        noted_calls.gap
    from noted_calls
    inner join merged_copies on noted_calls.call_id = merged_copies.call_id
    where noted_calls.copies < case noted_calls.gap
            when 'final_output' then merged_copies.copies_with_output
            when 'cache_lifetime' then merged_copies.copies_with_writes
            when 'input_convention' then merged_copies.copies_with_usage
        end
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
        noted_calls.call_id,
        noted_calls.gap
    from noted_calls
    anti join closed on noted_calls.call_id = closed.call_id and noted_calls.gap = closed.gap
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
