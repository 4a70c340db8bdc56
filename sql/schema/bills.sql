-- Every file's own copy of every line of a bill, one class a row. The models choose among exports that overlap.
-- Users are not read, so rows that differ only in those look alike.
create table bill_rows (
    file_id integer not null,
    file_version integer not null,
    line bigint not null,
    is_provisional boolean not null,
    page_number bigint,  -- Tells the pages of an API export apart; null in a table.
    has_more boolean not null,  -- The page said that another follows.
    report varchar not null,  -- usage has quantities only; cost has amounts, and perhaps quantities.
    starts_at timestamp not null,  -- UTC.
    ends_at timestamp not null,  -- Exclusive.
    provider varchar not null,
    account_key varchar,  -- The kind of account, project or workspace, a colon, and a keyed hash of its id.
    key_hash varchar,  -- The same for an API key's id or name.
    charge varchar not null,  -- tokens, tool, other, tax, credit, adjustment, or nothing: a quiet period.
    model varchar,  -- This and the next three are null where the export was not grouped by them.
    service_tier varchar,
    region varchar,
    token_class varchar,
    has_special_rate boolean not null,  -- Long context, audio or images.
    tokens bigint,
    amount decimal(38, 18),
    list_amount decimal(38, 18),
    currency varchar  -- A code, $ for any dollar, or null for the project's.
);
