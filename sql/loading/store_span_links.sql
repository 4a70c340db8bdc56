-- Files which span or thread lies under which, and a trace's conversation. A pruned trace stays out.

insert into span_links
select
    links.file_id,
    files.file_version,
    links.line,
    links.is_provisional,
    to_reference(links.trace_id) as trace_ref,
    links.span_key,
    links.parent_key,
    if(
        erased_print(to_reference(links.conversation_ref)) in (select pruned_prints.print from pruned_prints),
        erased_name(to_reference(links.conversation_ref)),
        to_reference(links.conversation_ref)
    ) as conversation_ref
from links
inner join files on links.file_id = files.file_id
where trace_print(to_reference(links.trace_id)) not in (select pruned_prints.print from pruned_prints)
