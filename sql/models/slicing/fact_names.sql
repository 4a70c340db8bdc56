-- The names by which facts, and the links between spans, can bear on each other. Those that share no name, however
-- indirectly, can be built apart. Each has one `home`, and a row for each further name. Names are hashes: two that
-- collide only make a slice larger.
-- refresh: appended

with homed as not materialized (
    select
        fact_id,
        case
            when conversation_ref is not null then hash(conversation_ref)
            when request_id is not null then hash(request_id)
            -- A record with no name meets only its copies.
            else hash(event_time, model, input_tokens, output_tokens, input_tokens_estimated)
        end as home,
        case when conversation_ref is not null and request_id is not null then hash(request_id) end as name
    from sourced_facts
),

mentions as (
    select
        fact_id,
        unnest([
            span_key, name_hash(trace_ref), name_hash(previous_id), name_hash(other_id), name_hash(caller_id)
        ]) as name
    from fact_notes
),

links as (
    select distinct
        link_id(span_links) as fact_id,
        coalesce(name_hash(trace_ref), span_key, parent_key, hash(conversation_ref)) as home,
        unnest([span_key, parent_key, name_hash(conversation_ref)]) as name
    from span_links
)

select * from homed
union all
select
    mentions.fact_id,
    homed.home,
    mentions.name
from mentions
inner join homed on mentions.fact_id = homed.fact_id
where mentions.name is not null
union all
select * from links
where name is not null
