-- Stands in for a ledger's calls, so that the pricing models make rate cards for calls that were never sent.

create temp table merged_calls (
    model varchar,
    provider varchar,
    service_tier varchar,
    region varchar,
    event_time timestamptz,
    call_kind varchar
);
