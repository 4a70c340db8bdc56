-- Stands the named conversations' calls in for the ledger's, so that the views on top work on those alone.
-- Naming their days lets DuckDB pass over the rest of a table without reading it.

create or replace temp table named_calls as
select * from stored_calls
where
    day in (select unnest(getvariable('named_days')))
    and conversation_ref in (select unnest(getvariable('named_conversations')));

create or replace temp table named_parts as
select * from turn_parts
where
    day in (select named_calls.day from named_calls)
    and call_id in (select named_calls.call_id from named_calls);

create temp view stored_calls as select * from named_calls;

create temp view turn_parts as select * from named_parts;
