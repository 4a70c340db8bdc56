-- Files which span or thread lies under which, and a trace's conversation. A pruned trace stays out.
-- Prints are slow to take, and until a prune there is none that they could match.

insert into span_links
with referenced as (
    select
        * exclude (trace_id, conversation_ref),
        to_reference(trace_id) as trace_ref,
        to_reference(conversation_ref) as reference
    from links
)

select
    referenced.file_id,
    files.file_version,
    referenced.line,
    referenced.is_provisional,
    referenced.trace_ref,
    referenced.span_key,
    referenced.parent_key,
    if(
        if(getvariable('is_unpruned'), null, erased_print(referenced.reference))
        in (select pruned_prints.print from pruned_prints),
        erased_name(referenced.reference),
        referenced.reference
    ) as conversation_ref
from referenced
inner join files on referenced.file_id = files.file_id
where
    if(getvariable('is_unpruned'), null, trace_print(referenced.trace_ref))
    not in (select pruned_prints.print from pruned_prints)
