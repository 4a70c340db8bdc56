-- What stays of the policy audit for pruned conversations, as it stood. No row names a conversation.

create table pruned_findings (
    day date not null,
    workload varchar not null,
    team varchar,
    model varchar,
    policy_version varchar,
    finding varchar not null,
    is_serious boolean not null,
    tokens bigint,
    threshold_tokens bigint,
    basis varchar not null
);

create table pruned_zones (
    day date not null,
    workload varchar not null,
    team varchar,
    policy_version varchar,
    policy_mode varchar not null,
    zone varchar,
    basis varchar,
    turns bigint not null
);

create table pruned_errors (
    day date not null,
    workload varchar not null,
    team varchar,
    model varchar not null,
    error_class varchar not null,
    calls bigint not null
);

-- The rows of policy_conversations, whose spread gives a comparison its margin.
create table pruned_conversations (
    day date not null,
    workload varchar not null,
    policy_version varchar,
    policy_mode varchar,
    has_conversation boolean not null,
    is_comparable boolean not null,
    turns bigint not null,
    stopped_turns bigint not null,
    compactions bigint not null,
    input_tokens bigint,
    cost decimal(38, 18),
    modelled_cost decimal(38, 18) not null
);

-- A task keeps its reference only while some of its calls remain. Then that becomes a keyed hash.
create table pruned_tasks (
    day date not null,
    workload varchar not null,
    policy_version varchar,
    policy_mode varchar,
    task_ref varchar not null,
    is_cost_unknown boolean not null,
    cost decimal(38, 18)
);
