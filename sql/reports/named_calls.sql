-- Stands the table named_calls in for the ledger's calls, so that the views on top work on those alone.

create or replace temp table named_parts as
select * from turn_parts
where
    day in (select named_calls.day from named_calls)
    and call_id in (select named_calls.call_id from named_calls);

create temp view stored_calls as select * from named_calls;

create temp view turn_parts as select * from named_parts;
