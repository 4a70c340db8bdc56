-- Claude Code transcripts: one record per pass of each logged response, and a marker per compaction.
-- A response is written once per content block; the models merge those copies by the message id.

with decoded as (
    select
        * exclude (record),
        decode(record, 'replace') as text
    from json_records
),

-- Most lines are prompts and tool results. Only those that can hold spend, or are visibly cut, get parsed.
wanted as (
    select *
    from decoded
    where case
            when problem is not null then true
            -- The end of "input_tokens" and of "preTokens": a search is quicker from a rare first character.
            when contains(text, 'kens"') then true
            when not (prefix(text, '{') and suffix(text, '}' || chr(10))) then not is_blank_line(text)
            when strlen(text) < 2000 then contains(text, '_boundary"') or contains(text, '_time"')
        end
),

parsed as (
    select
        *,
        try(from_json(text, getvariable('structure'))) as strict_entry
    from wanted
),

mended as (
    select
        * exclude (text, strict_entry),
        mended_entry(strict_entry, text) as entry,
        is_array_line(text) as is_array
    from parsed
    -- Sorting packs the few lines that are left into full vectors, and what follows has a high cost per vector.
    order by record_number
),

-- A progress line repeats a subagent's message, and is sometimes its only copy.
messages as (
    select
        *,
        entry.type = 'progress' as is_repeat,
        entry.type = 'system' and entry.subtype = 'compact_boundary' as is_marker,
        case
            when entry.type = 'assistant' then entry.message
            when entry.type = 'progress' and entry.data.message.type = 'assistant' then struct_update(
                    entry.data.message.message,
                    usage := from_json(entry.data.message.message.usage, getvariable('structure_usage'))
                )
        end as message,
        case
            when entry.type = 'progress' then coalesce(entry.data.agentid, 'sidechain')
            when entry.issidechain = 'true' then coalesce(entry.agentid, 'sidechain')
        end as agent
    from mended
),

-- Only the fields that are used, because unnesting copies each of them.
described as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        is_provisional and entry is null and problem is null as is_unfinished,
        coalesce(problem, case
            when entry is null then 'is not valid JSON'
            when is_array then 'is an array; write one object per line'
            when entry.event_time is not null then 'is a cost event inside a transcript; move it to a file of its own'
        end) as line_problem,
        coalesce(case when is_repeat then entry.data.message.timestamp end, entry.timestamp) as event_time,
        case when is_marker then entry.uuid else message.id end as request_id,
        coalesce(is_marker, false) as is_marker,
        agent,
        entry.sessionid as conversation_ref,
        message.model as message_model,
        message.stop_reason is null as is_streaming,
        anthropic_tier(message.usage) as service_tier,
        anthropic_region(message.usage) as region,
        entry.compactmetadata.pretokens as tokens_before,
        entry.compactmetadata.posttokens as tokens_after,
        entry.compactmetadata.trigger = 'auto' as is_automatic,
        anthropic_block(message.usage) as block,
        anthropic_entries(message.usage) as entries
    from messages
    where
        entry is null or is_array or entry.event_time is not null or is_marker
        or (message.usage is not null and message.model is distinct from '<synthetic>')
),

itemised as (
    select
        * exclude (entries),
        unnest(entries) as pass,
        generate_subscripts(entries, 1) as place
    from described
),

counted as (
    select
        * exclude (pass),
        anthropic_counts(pass) as counts
    from itemised
),

passes as (
    select
        * exclude (counts, place, block),
        unnest(anthropic_pass(counts, place, block))  -- noqa: AL03
    from counted
)

select
    file_id,
    line,
    record_number,
    is_provisional,
    is_unfinished,
    coalesce(line_problem, usage_problem) as problem,
    usage_problem_field as problem_field,
    event_time,
    request_id,
    true as is_provider_id,
    pass_number,
    pass_count,
    is_marker,
    case when pass_type = 'compaction' or agent like 'acompact%' then 'compaction' end as call_kind,
    conversation_ref,
    case
        -- The summarising call has a file of its own, which does not say whose context it compacted.
        when agent like 'acompact%' and not is_marker then null
        else coalesce('agent-' || agent, 'main') || if(pass_type = 'advisor_message', ':advisor', '')
    end as stream,
    coalesce(pass_model, message_model) as model,
    service_tier,
    region,
    input_tokens_actual,
    cached_tokens_actual,
    cache_write_tokens_actual,
    cache_write_long_tokens_actual,
    output_tokens_actual,
    reasoning_tokens_actual,
    web_searches_actual,
    tokens_before as input_tokens_estimated,
    case when is_automatic then tokens_before end as compaction_threshold_tokens,
    tokens_after as post_compaction_tokens_estimated,
    -- A line with no stop reason was written while the response was still streaming.
    nullif(concat_ws(
        ',',
        case when is_streaming and output_tokens_actual is not null then 'final_output' end,
        case when cache_write_tokens_actual <> 0 and cache_write_long_tokens_actual is null then 'cache_lifetime' end
    ), '') as notes
from passes
