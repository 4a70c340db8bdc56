-- The files of this folder are the ledger format: the state that cannot be rebuilt. Every other table is derived.

create table ledger_info (
    name varchar not null,
    value varchar not null
);

-- One row per path ever offered. Paths are kept as keyed hashes; `file` is the name shown to people.
create table files (
    file_id integer not null,
    path_key varchar not null,
    folder_keys varchar[] not null,  -- So that a folder can be unloaded after it was deleted.
    file varchar not null,
    file_version integer not null,  -- Goes up when the file is rewritten rather than appended to.
    log_format varchar,
    problem varchar,  -- Why the file could not be read.
    size_bytes bigint not null,
    modified_ns bigint not null,
    checksum varchar,
    resume_at_byte bigint,
    resume_at_line bigint,
    reader_options varchar not null,
    unloaded_by varchar,  -- The key of the path given to `unload`.
    workload varchar,
    provider varchar,
    region varchar,
    is_billed_per_token boolean not null  -- False for a subscription or prepaid capacity.
);

-- Every file's own copy of every record. Copies are merged by the models, so a file can be taken out again.
create table facts (  -- noqa: PRS
    fact_id bigint not null,
    file_id integer not null,
    file_version integer not null,
    line bigint not null,
    is_provisional boolean not null,  -- Read from a last line with no line end.
    log_format varchar not null,
    logged_at timestamp not null,  -- UTC when has_zone, else wall-clock time in the project's zone.
    has_zone boolean not null,
    request_id varchar using compression uncompressed,  -- Random text, which is slow to compress and shrinks little.
    is_provider_id boolean not null,
    pass_number integer not null,  -- 0 is the pass that answered; the others of a response count from 1.
    pass_count integer not null,  -- 0 unless the log itemised several passes.
    call_kind varchar not null,  -- turn, compaction, or marker: a log's note that a compaction happened.
    workload varchar,
    conversation_ref varchar,
    stream varchar,
    turn_number bigint,
    retry_count bigint not null,
    model varchar,
    provider varchar,
    service_tier varchar,
    region varchar,
    input_tokens bigint,
    cache_read_tokens bigint,  -- The three cache counts are null together or filled together.
    cache_write_tokens bigint,
    cache_write_long_tokens bigint,
    output_tokens bigint,
    input_tokens_estimated bigint,
    compaction_triggered boolean not null
);

-- Fields that many logs lack. This table stays empty: `facts` gains each column when a record first fills it,
-- because DuckDB takes as long to store a column of nulls as any other. Models pass these fields on unchanged.
create table optional_fields (
    team varchar,
    task_ref varchar,
    estimator varchar,
    policy_version varchar,
    policy_mode varchar,
    decision varchar,
    fallback varchar,
    reasoning_tokens bigint,
    tool_tokens bigint,
    audio_input_tokens bigint,  -- Of the prompt, cached or not. Null and filled together with cached_audio_tokens.
    cached_audio_tokens bigint,
    audio_output_tokens bigint,
    image_output_tokens bigint,
    web_searches bigint,
    file_searches bigint,
    fixed_tokens_estimated bigint,
    new_tokens_estimated bigint,
    attachment_tokens_estimated bigint,
    tool_result_tokens_estimated bigint,
    post_compaction_tokens_estimated bigint,
    compaction_threshold_tokens bigint,
    actual_basis varchar,
    quality_anchor_status varchar,
    result varchar,
    error_class varchar,
    latency_ms double,
    notes varchar  -- What only some logs say, such as a claimed cost or a gap. See the model fact_notes.
);

create table rejected_records (
    file_id integer not null,
    line bigint not null,
    field varchar,
    reason varchar not null,
    is_provisional boolean not null,
    is_unfinished boolean not null  -- A half-written last line: waited for, not counted as a reject.
);

create table dropped_fields (
    file_id integer not null,
    field varchar not null
);

-- Fingerprints of what `unload` removed, so that it stays out when the file is rewritten.
create table unloaded_records (
    file_id integer not null,
    record_key uuid not null,
    copies bigint not null
);

-- What the price list said about each name, and the rates it gave. Kept, so an upgrade reprices nothing.
create table list_models (
    model varchar not null,
    logged_provider varchar not null,
    provider varchar,
    list_model varchar,
    context_window_tokens bigint,
    list_version varchar not null
);

create table list_rates (
    provider varchar not null,
    list_model varchar not null,
    service_tier varchar not null,
    valid_from timestamptz not null,
    valid_until timestamptz not null,
    from_second integer not null,  -- Of the UTC day, for off-peak prices.
    until_second integer not null,
    above_tokens bigint not null,
    token_class varchar not null,
    per_million decimal(24, 12)
);

-- Incidents already given an id. One whose dates move with late data keeps it.
create table known_incidents (
    alert_id varchar not null,
    incident_key varchar not null,
    first_day date not null,
    last_day date not null
);
