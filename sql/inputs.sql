-- Lookups that Python fills from turnledger.toml, rates.csv and the price list before each build.

create or replace table settings (
    timezone varchar not null,
    currency varchar not null,  -- Of every amount in the ledger.
    rates_currency varchar not null,
    whole_currencies varchar not null,  -- The codes of those with no minor unit, between spaces.
    spike_ratio double not null,
    spike_amount double not null,
    tolerance double not null,
    min_conversations integer not null,
    silent_after_days integer not null,
    late_actual_days integer not null,
    gap_share decimal(7, 6) not null,
    gap_amount decimal(16, 6) not null,
    delay_days integer not null
);

create or replace table aliases (
    alias varchar not null,
    model varchar not null
);

create or replace table discounts (
    provider varchar not null,
    percent decimal(7, 4) not null
);

create or replace table baselines (
    position integer not null,
    workload varchar,
    model varchar,
    estimator varchar,
    bias double not null
);

create or replace table policies (
    position integer not null,
    workload varchar,
    model varchar,
    version varchar,
    budget_tokens bigint,
    warn_tokens bigint,
    compact_tokens bigint,
    stop_tokens bigint,
    fixed_tokens bigint,
    summary_tokens bigint,
    context_window_tokens bigint,
    output_reserve_tokens bigint,
    mode varchar not null,
    enforce_percent double not null,
    audit_from date
);

create or replace table model_facts (
    position integer not null,
    model varchar not null,
    context_window_tokens bigint,
    max_output_tokens bigint,
    counter varchar,
    state varchar
);

-- One row per line of rates.csv and class, blank cells included. Fees are scaled to a million as well.
create or replace table contract_rates (
    line integer not null,
    model varchar not null,
    provider varchar,
    service_tier varchar not null,
    region varchar,
    valid_from timestamptz not null,
    valid_until timestamptz not null,
    above_tokens bigint not null,
    token_class varchar not null,
    per_million decimal(24, 12)
);

-- A row with neither a workload nor a team is for all spend.
create or replace table budgets (
    line integer not null,
    month date not null,
    workload varchar,
    team varchar,
    amount decimal(38, 18) not null
);

-- One unit of `currency` in the reporting one.
create or replace table exchange_rates (
    line integer not null,
    currency varchar not null,
    first_day date not null,
    last_day date not null,
    rate decimal(20, 12) not null
);
