-- Files which span or thread lies under which, and a trace's conversation. A pruned trace stays out.

insert into span_links
select
    gathered.file_id,
    files.file_version,
    gathered.line,
    gathered.is_provisional,
    to_reference(gathered.trace_id) as trace_ref,
    gathered.span_key,
    gathered.parent_key,
    to_reference(gathered.conversation_ref) as conversation_ref
from gathered
inner join files on gathered.file_id = files.file_id
where
    gathered.is_link
    and (gathered.parent_key is not null or gathered.conversation_ref is not null)
    and trace_print(to_reference(gathered.trace_id)) not in (select pruned_prints.print from pruned_prints)
