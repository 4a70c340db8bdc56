-- Each fact with the project's settings applied: its source's overrides and its time zone.
-- store: inline
-- noqa: disable=AM04, RF02

with described as (
    select
        facts.*,
        -- Every stored field but time and workload, which settings can change. New fields go at the end.
        rtrim(concat(
            facts.model, chr(31), facts.request_id, chr(31), facts.pass_number, chr(31), facts.call_kind, chr(31),
            facts.conversation_ref, chr(31), nullif(facts.stream, 'main'), chr(31), facts.turn_number, chr(31),
            facts.retry_count, chr(31), facts.input_tokens, chr(31), facts.output_tokens, chr(31),
            facts.cache_read_tokens, chr(31), facts.cache_write_tokens, chr(31), facts.cache_write_long_tokens, chr(31),
            facts.reasoning_tokens, chr(31), facts.tool_tokens, chr(31), facts.web_searches, chr(31),
            facts.input_tokens_estimated, chr(31), facts.fixed_tokens_estimated, chr(31),
            facts.new_tokens_estimated, chr(31), facts.attachment_tokens_estimated, chr(31),
            facts.tool_result_tokens_estimated, chr(31), facts.post_compaction_tokens_estimated, chr(31),
            facts.compaction_threshold_tokens, chr(31), facts.compaction_triggered, chr(31),
            facts.actual_basis, chr(31), facts.provider, chr(31), facts.service_tier, chr(31), facts.region, chr(31),
            facts.team, chr(31), facts.task_ref, chr(31), facts.estimator, chr(31), facts.policy_version, chr(31),
            facts.policy_mode, chr(31), facts.decision, chr(31), facts.fallback, chr(31),
            facts.quality_anchor_status, chr(31), facts.result, chr(31), facts.error_class, chr(31),
            facts.latency_ms, chr(31), facts.audio_input_tokens, chr(31),
            facts.cached_audio_tokens, chr(31), facts.audio_output_tokens, chr(31), facts.file_searches,
            chr(31), facts.image_output_tokens
        ), chr(31)) as content
    from whole_facts as facts
)

select
    described.* exclude (logged_at, has_zone, workload, provider, region),
    case
        when described.has_zone then make_timestamptz(epoch_us(described.logged_at))  -- Far cheaper than a zone.
        else described.logged_at at time zone settings.timezone
    end as event_time,
    coalesce(files.workload, described.workload) as workload,
    case when described.log_format in ('claude-code', 'codex') then described.log_format else 'unassigned' end
        as default_workload,
    files.is_billed_per_token,
    coalesce(files.provider, described.provider) as provider,
    coalesce(files.region, described.region) as region,
    coalesce(described.input_tokens, described.output_tokens) is not null as has_actual,
    -- A record with an id stays the same record when its source takes another label as the workload.
    stable_id(concat(
        described.logged_at, chr(31), case when described.request_id is null then described.workload end, chr(31),
        described.content
    )) as record_key
from described
inner join files on described.file_id = files.file_id
cross join settings
