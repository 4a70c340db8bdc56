-- Removes the facts of the calls in `leaving`, and every other mention of their conversations.
-- noqa: disable=AM01, RF02

create or replace temp table leaving_facts as
select fact_calls.fact_id
from fact_calls
inner join leaving on fact_calls.call_id = leaving.call_id;

-- A superseded fact would count again once the one that replaced it was gone.
insert into leaving_facts
select superseded_facts.fact_id
from superseded_facts
inner join facts on superseded_facts.fact_id = facts.fact_id
where
    superseded_facts.counted_fact_id in (select leaving_facts.fact_id from leaving_facts)
    or superseded_facts.counted_fact_id in (
        select between_facts.fact_id from superseded_facts as between_facts
        inner join leaving_facts on between_facts.counted_fact_id = leaving_facts.fact_id
    )
    or facts.conversation_ref in (select leaving.conversation_ref from leaving);

-- A Codex call with no id is known by its thread's counter, which a later fork of it or of its parent will copy.
insert into pruned_prints by name
with counters as (
    select
        span_key,
        revision,
        fact_id in (select fact_calls.fact_id from fact_calls) as is_counted
    from fact_notes
    where log_format = 'codex' and revision is not null and fact_id in (select leaving_facts.fact_id from leaving_facts)
),

threads as (
    select
        span_key,
        revision
    from counters
    union
    select
        span_links.parent_key as span_key,
        counters.revision
    from counters
    inner join span_links on counters.span_key = span_links.span_key
    where counters.is_counted
)

select md5_number_lower(concat(getvariable('hash_key'), span_key, '/', revision)) as print from threads;

create or replace temp table gone_traces as
select trace_ref from fact_notes
where trace_ref is not null and fact_id in (select leaving_facts.fact_id from leaving_facts)
except
select trace_ref from fact_notes
where fact_id not in (select leaving_facts.fact_id from leaving_facts);

insert into pruned_prints by name
select trace_print(trace_ref) as print from gone_traces;

insert into pruned_prints by name
with prints as (
    select
        leaving_replies.call_number,
        place_print(facts) as by_place,
        facts.request_id is null and facts.conversation_ref is null as is_nameless,
        coalesce(cast(fact_calls.call_id as varchar), cast(facts.fact_id as varchar)) as call,
        -- An id seen on several turns would match calls that are yet to be made.
        case
            when facts.request_id not in (select reused_ids.request_id from reused_ids) then id_print(facts)
        end as by_id
    from facts
    inner join leaving_facts on facts.fact_id = leaving_facts.fact_id
    left join fact_calls on facts.fact_id = fact_calls.fact_id
    left join leaving_replies on fact_calls.call_id = leaving_replies.call_id
)

select
    by_id as print,
    call_number
from prints
where by_id is not null
union
select
    by_place as print,
    call_number
from prints
where not is_nameless
-- Identical rows with no name are separate calls, so each call leaves a print of its own.
union all
select
    by_place as print,
    null as call_number
from prints
where is_nameless
group by by_place, call;

-- The prints above hold labels and counts, which another mapping changes.
insert into pruned_prints by name
with shared_lines as (
    select distinct
        file_id,
        file_version,
        line
    from facts
    where
        (request_id is null or log_format = 'mapped')
        and line in (select own.line from facts as own inner join leaving_facts on own.fact_id = leaving_facts.fact_id)
    group by file_id, file_version, line, pass_number
    having count(*) > 1
),

loose as (
    select
        fact_calls.call_id,
        folder_print(files) as of_folder,
        fingerprint(files.reader_options) as read_with,
        -- The records of a JSON document may all be on one line.
        loose_prints(facts, files)[if(shared_lines.line is null, 1, 2):] as prints
    from facts
    inner join leaving_facts on facts.fact_id = leaving_facts.fact_id
    inner join fact_calls on facts.fact_id = fact_calls.fact_id
    inner join files on facts.file_id = files.file_id
    left join shared_lines
        on facts.file_id = shared_lines.file_id and facts.file_version = shared_lines.file_version
        and facts.line = shared_lines.line
    where facts.request_id is null or facts.log_format = 'mapped' and not facts.is_provider_id
)

select
    print,
    read_with
from (
    select distinct
        call_id,
        read_with,
        unnest(prints) as print
    from loose
) as of_calls
where print is not null
union all
select distinct
    of_folder as print,
    read_with
from loose;

insert into pruned_prints by name
select erased_print(getvariable('pruned_conversation')) as print
where getvariable('pruned_conversation') is not null;

delete from facts
where facts.fact_id in (select leaving_facts.fact_id from leaving_facts);

create or replace temp table gone_references as
select conversation_ref from leaving
where conversation_ref is not null
union
select getvariable('pruned_conversation') as conversation_ref
except
select conversation_ref from priced_calls
where call_id not in (select leaving.call_id from leaving);

delete from span_links
where
    span_links.trace_ref in (select gone_traces.trace_ref from gone_traces)
    or span_links.conversation_ref in (select gone_references.conversation_ref from gone_references);

delete from facts
where facts.call_kind = 'marker' and facts.conversation_ref in (
        select gone_references.conversation_ref from gone_references
    );

-- A file may be named after its conversation.
update files
set file = 'pruned-' || file_id
where
    files.file_id in (
        select names.file_id
        from (
            select
                named.file_id,
                unnest(string_split_regex(named.file, '[/.]')) as part
            from files as named
        ) as names
        inner join gone_references on names.part = gone_references.conversation_ref
    )
    or exists (
        select 1 from gone_references  -- A Codex rollout's name ends in its thread's.
        where files.log_format = 'codex' and contains(files.file, gone_references.conversation_ref)
    )
    or contains(files.file, getvariable('pruned_conversation')) and length(getvariable('pruned_conversation')) >= 6;
