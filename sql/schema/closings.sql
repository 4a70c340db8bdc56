-- One row each time a month is closed. Reopening fills the last two columns; no row is ever removed.
create table closings (
    closing_id integer not null,
    month date not null,
    closed_at timestamptz not null,
    version varchar not null,
    timezone varchar not null,
    currency varchar not null,
    inputs_hash varchar not null,
    rates_hash varchar not null,
    settings_hash varchar not null,
    figures varchar not null,  -- JSON: the rows behind the page.
    page varchar not null,  -- The review as signed, so that no later template can change it.
    reopened_at timestamptz,
    reopen_reason varchar
);

-- What a closing signed: its own month's spend, and the restatements of earlier months that it took in.
create table closed_amounts (
    closing_id integer not null,
    month date not null,  -- The month of the calls.
    workload varchar,
    team varchar,
    provider varchar,
    model varchar,
    calls bigint not null,
    tokens bigint not null,
    unpriced_tokens bigint not null,
    cost decimal(38, 18)
);

-- The files behind inputs_hash, as they then were.
create table closed_inputs (
    closing_id integer not null,
    file_id integer not null,
    size_bytes bigint not null,
    checksum varchar not null
);
