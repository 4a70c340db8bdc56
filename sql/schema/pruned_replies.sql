-- What tells a pruned call's later snapshot, or its row under another mapping, from a new call.

-- The call that a print is of, in pruned_replies.
alter table pruned_prints add column call_number bigint;

-- Set on a print that holds only for a file read with other settings than these, which are hashed.
alter table pruned_prints add column read_with ubigint;

-- The counts that grow while a response streams, as far as they are in the call's total.
create table pruned_replies (
    call_number bigint not null,
    total_id bigint not null,
    pass_count integer not null,
    output_tokens bigint,
    reasoning_tokens bigint,
    audio_output_tokens bigint,
    image_output_tokens bigint,
    web_searches bigint,
    file_searches bigint
);

-- The same counts from copies that a load has just read. It is empty between loads.
create table late_replies as
select * exclude (total_id) from pruned_replies;  -- noqa: AM04
