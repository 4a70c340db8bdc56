-- A file exported afresh each night would otherwise pile up its past.

delete from span_links
where exists (
        select 1 from span_links as later
        where
            later.file_id = span_links.file_id
            and later.file_version > span_links.file_version
            and later.trace_ref = span_links.trace_ref
            and later.span_key is not distinct from span_links.span_key
    );
