-- Spans with or without usage, and Codex threads, each under its parent. Keys are hashes of the ids.
create table span_links (
    file_id integer not null,
    file_version integer not null,
    line bigint not null,
    is_provisional boolean not null,
    trace_ref varchar,
    span_key ubigint,
    parent_key ubigint,
    conversation_ref varchar
);
