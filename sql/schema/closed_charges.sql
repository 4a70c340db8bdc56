-- The shares of shared costs and bills that a closing signed, as the chargeback has them.
create table closed_charges (
    closing_id integer not null,
    for_month date not null,
    team varchar,
    workload varchar,
    charge varchar not null,
    name varchar not null,
    amount decimal(18, 2) not null,
    basis varchar not null,
    spread_by varchar,
    share double,
    note varchar
);

-- What each provider had billed for a closing's month, and for the earlier ones whose late bills it showed.
create table closed_bills (
    closing_id integer not null,
    month date not null,
    provider varchar not null,
    billed_cost decimal(38, 18),
    ledger_cost decimal(38, 18),
    status varchar not null
);
