-- Passes on a reader's `lines`, and hands those that link a span or a thread to another to Python's `note_link`.
-- noqa: disable=AM04, LT02, LT09, PRS

select * from lines
where case
    when is_link and (parent_key is not null or conversation_ref is not null) then note_link({
        'file_id': file_id, 'line': line, 'is_provisional': is_provisional, 'trace_id': trace_id,
        'span_key': span_key, 'parent_key': parent_key, 'conversation_ref': conversation_ref
    }) is null
    else true
end
