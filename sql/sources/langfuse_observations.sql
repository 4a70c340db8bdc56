-- Langfuse's generations one by one, from an export, an API page or a trace download; and its traces' sessions.
-- noqa: disable=LT02, PRS

with traced as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        is_unfinished,
        day_first,
        coalesce(problem, case
            when coalesce(entry.type, entry.timestamp, entry.trace, entry.observations, entry.data) is null
                then 'is no Langfuse observation or trace; move it to a file of its own'
        end) as problem,
        case
            when prefix(entry.trace, '{') then try(from_json(entry.trace, getvariable('structure')))
            when prefix(entry.observations, '[') then entry
        end as trace,
        entry
    from entries
),

paged as (
    select
        *,
        try(from_json(coalesce(entry.observations, trace.observations, entry.data), getvariable('structure_list')))
            as items
    from traced
),

listed as (
    select
        * exclude (entry, items, record_number),
        case when items is null then record_number end as record_number,
        unnest(either(items, [entry])) as item
    from paged
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    day_first,
    problem,
    item.type is null and item.timestamp is not null as is_trace,
    item.id,
    if(is_trace, item.id, coalesce(nullif(item.traceid, ''), nullif(item.trace_id, ''), trace.id)) as trace_id,
    case when not is_trace then span_key('langfuse' || trace_id, item.id) end as span_key,
    span_key('langfuse' || trace_id, coalesce(item.parentobservationid, item.parent_observation_id)) as parent_key,
    is_trace or parent_key is not null as is_link,
    session_reference(coalesce(nullif(item.sessionid, ''), nullif(item.session_id, ''), trace.sessionid))
        as conversation_ref,
    in_utc(coalesce(item.starttime, item.start_time)) as event_time,
    epoch_us(try_cast(coalesce(item.updatedat, item.updated_at) as timestamptz)) as revision,
    coalesce(nullif(item.model, ''), nullif(item.provided_model_name, ''), item.providedmodelname) as model,
    impersonal(case getvariable('workload_from')
        when 'project' then coalesce(item.projectid, item.project_id, trace.projectid)
        when 'environment' then coalesce(item.environment, trace.environment)
        when 'name' then coalesce(trace.name, item.tracename, item.trace_name, item.name)
        else coalesce(
            tag_label(coalesce(trace.tags, item.tags)), metadata_label(item.metadata), metadata_label(trace.metadata)
        )
    end) as workload,
    item.level = 'ERROR' as has_failed,
    coalesce(
        nullif(nullif(coalesce(item.usagedetails, item.usage_details), ''), '{}'),
        -- Older versions have only `usage`, which is all zeros when nothing was counted.
        case
            when regexp_matches(item.usage, '[1-9]')
                and coalesce(try(json_extract_string(item.usage, '/unit')), 'TOKENS') = 'TOKENS'
                then try(json_merge_patch(item.usage, '{"unit": null}'))::varchar
        end
    ) as usage_text,
    coalesce(
        try(json_extract_string(nullif(coalesce(item.costdetails, item.cost_details), ''), '/total')),
        -- Langfuse writes 0 for a model that it has no price for.
        case
            when try_cast(coalesce(item.totalcost, item.total_cost) as double) > 0
                then coalesce(item.totalcost, item.total_cost)
        end
    ) as claim
from listed
where problem is not null or upper(trim(item.type)) in ('GENERATION', 'EMBEDDING') or is_trace
