-- What stays of pruned conversations. No row names a conversation, a request or a task.

-- Their calls, summed per day. Quantities are kept rather than costs, so a corrected rate still reprices them.
create table pruned_totals (
    total_id bigint not null,
    day date not null,
    priced_at timestamptz not null,  -- The hour of the last call, or the start of its rate if that is later.
    band_tokens bigint not null,  -- The mean prompt, which lies in the context band of them all.
    workload varchar not null,
    team varchar,
    logged_model varchar not null,
    logged_provider varchar not null,
    service_tier varchar not null,
    region varchar not null,
    call_kind varchar not null,
    is_billed_per_token boolean not null,
    quantities map (varchar, bigint) not null,  -- By class.
    calls bigint not null,
    calls_without_usage bigint not null,
    calls_missing_a_count bigint not null,
    estimates_without_actual bigint not null,
    actuals_without_estimate bigint not null,
    calls_matched_by_size bigint not null,
    calls_with_conflicting_copies bigint not null,
    input_tokens bigint,
    cache_read_tokens bigint,
    cache_write_tokens bigint,
    cache_write_long_tokens bigint,
    output_tokens bigint,
    basis varchar,  -- This and what follows: the history allocation as it stood.
    fixed_source varchar,
    has_turn_number boolean not null,
    has_conversation boolean not null,
    cache_miss_cause varchar,
    fixed_tokens bigint,
    history_tokens bigint,
    unattributed_tokens bigint,
    new_tokens bigint,
    attachment_tokens bigint,
    tool_result_tokens bigint,
    cache_miss_tokens bigint,
    fixed_cost decimal(38, 18),
    history_cost decimal(38, 18),
    unattributed_cost decimal(38, 18),
    attachment_cost decimal(38, 18),
    tool_result_cost decimal(38, 18),
    cache_miss_cost decimal(38, 18),
    input_cost decimal(38, 18)
);

create table pruned_compactions (
    day date not null,
    workload varchar not null,
    model varchar,
    tokens_before bigint,
    tokens_after bigint,
    logged_cost decimal(38, 18),
    direct_cost decimal(38, 18),
    cache_effect_cost decimal(38, 18),
    retry_cost decimal(38, 18),
    compaction_cost decimal(38, 18),
    saving_per_turn decimal(38, 18),
    break_even_turns bigint,
    reuse_turns bigint not null,
    net_saving decimal(38, 18),
    is_failed boolean not null,
    basis varchar not null,
    context_window_tokens bigint
);

create table pruned_buckets (
    workload varchar not null,
    model varchar not null,
    estimator varchar not null,
    first_day date not null,
    last_day date not null,
    conversations bigint not null,
    calls bigint not null,
    estimated_tokens bigint not null,
    actual_tokens bigint not null,
    bias double,
    bias_low double,
    bias_high double,
    p95_error double,
    baseline double not null,
    tolerance double not null,
    verdict varchar not null
);

-- Fixed prompts learned partly from pruned conversations. Learning them again would move the others' history.
create table pruned_fixed (
    workload varchar not null,
    model varchar not null,
    month date not null,
    fixed_tokens bigint not null
);

-- Keyed hashes of the pruned records, so that a source file cannot bring them back.
create table pruned_prints (
    print ubigint not null
);
