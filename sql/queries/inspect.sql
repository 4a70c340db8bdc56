-- One row per file of a trial ledger: what it is, what is kept and dropped, and what it can answer.
-- noqa: disable=LT02, LXR, PRS

with filled_columns as (
    unpivot (
        select
            file_id,
            count(columns(* exclude (
                fact_id, file_id, file_version, line, is_provisional, log_format, logged_at, has_zone, is_provider_id,
                pass_number, pass_count, call_kind, retry_count, compaction_triggered, notes
            )))
        from whole_facts
        group by file_id
    ) on columns(* exclude (file_id)) into name field value filled
),

kept as (
    select
        file_id,
        list_prepend('event_time', list(field order by field)) as fields
    from filled_columns
    where filled > 0
    group by file_id
),

traits as (
    select
        file_id,
        min(logged_at) as first_time,
        max(logged_at) as last_time,
        bool_or(coalesce(input_tokens, output_tokens) is not null) as has_usage,
        bool_or(
            conversation_ref is not null or split_part(notes, '|', 3) <> '' or split_part(notes, '|', 6) <> ''
        ) as has_conversations,
        bool_or(cache_read_tokens is not null) as has_cache,
        bool_or(call_kind <> 'turn' or compaction_triggered) as has_compactions,
        bool_or(call_kind = 'turn' and input_tokens_estimated is not null) as has_estimates,
        bool_or(split_part(notes, '|', 2) <> '') as has_claims
    from whole_facts
    group by file_id
),

stored as (
    select
        file_id,
        count(*) as records
    from stored_records
    group by file_id
),

refused as (
    select
        file_id,
        count(*) as rejects,
        arg_min(concat_ws(' ', 'line ' || line || ':', field, reason), line) as first_reject
    from rejected_records
    where not is_unfinished
    group by file_id
),

unread as (
    select unnest(cast($unread as struct(file_id integer, names varchar[], drops varchar)[]), max_depth := 2)
),

dropped_names as (
    select
        file_id,
        field
    from dropped_fields
    union all
    select
        file_id,
        unnest(list_transform(names, lambda name: plain_name(name))) as field
    from unread
),

dropped as (
    select
        file_id,
        list(distinct field order by field) as fields
    from dropped_names
    group by file_id
)

select
    files.file,
    files.log_format as format,
    coalesce(stored.records, 0) as records,
    coalesce(refused.rejects, 0) as rejects,
    cast(traits.first_time as date) as first_day,
    cast(traits.last_time as date) as last_day,
    array_to_string(kept.fields, ', ') as kept,
    nullif(concat_ws('; ', array_to_string(dropped.fields, ', '), nullif(unread.drops, '')), '') as dropped,
    nullif(concat_ws(
        ', ',
        case when traits.has_usage then 'spend' end,
        case when traits.has_usage and traits.has_conversations then 'history' end,
        case when traits.has_cache then 'cache' end,
        case when traits.has_compactions and traits.has_conversations then 'compaction' end,
        case when traits.has_estimates then 'estimate drift' end,
        case when traits.has_claims then 'claimed cost' end,
        case when stored.records > 0 and traits.file_id is null then 'bill reconciliation' end
    ), '') as supports,
    coalesce(files.problem, refused.first_reject) as problem
from files
left join kept using (file_id)
left join traits using (file_id)
left join stored using (file_id)
left join refused using (file_id)
left join unread using (file_id)
left join dropped using (file_id)
order by files.file_id
