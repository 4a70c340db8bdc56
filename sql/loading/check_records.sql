-- Any reader's records, typed, made safe to store, and marked with the first thing wrong with them.
-- `records` has every cost-event field as text; a reader fills the ones its format has.

with typed as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        dropped_names,
        coalesce(is_unfinished, false) as is_unfinished,
        problem,
        problem_field,
        event_time as time_text,
        unix_time,
        case when unix_time is null then to_iso_time(event_time, day_first) end as iso_time,
        to_reference(request_id) as request_id,
        is_provider_id,
        coalesce(pass_number, 0) as pass_number,
        coalesce(pass_count, 0) as pass_count,
        case
            when is_marker then 'marker'
            else coalesce(to_choice(call_kind, ['turn', 'compaction']), 'turn')
        end as call_kind,
        to_label(workload) as workload,
        to_reference(conversation_ref) as conversation_ref,
        to_reference(stream) as stream,
        to_count(turn_number) as turn_number,
        coalesce(to_count(retry_count), 0) as retry_count,
        to_label(model) as model,
        lower(to_label(provider)) as provider,
        to_label(service_tier) as service_tier,
        lower(to_label(region)) as region,
        to_label(team) as team,
        to_reference(task_ref) as task_ref,
        to_label(estimator) as estimator,
        to_label(policy_version) as policy_version,
        to_choice(policy_mode, ['observe', 'enforce']) as policy_mode,
        to_choice(decision, ['send', 'warn', 'compact', 'stop', 'fallback']) as decision,
        to_choice(fallback, ['none', 'truncate', 'new_conversation', 'larger_model', 'human_review']) as fallback,
        to_count(input_tokens_actual) as input_tokens,
        to_count(cached_tokens_actual) as read_tokens,
        to_count(cache_write_tokens_actual) as write_tokens,
        to_count(cache_write_long_tokens_actual) as long_tokens,
        to_count(output_tokens_actual) as output_tokens,
        to_count(reasoning_tokens_actual) as reasoning_tokens,
        to_count(tool_tokens_actual) as tool_tokens,
        to_count(audio_input_tokens_actual) as audio_input_tokens,
        to_count(cached_audio_tokens_actual) as audio_read_tokens,
        to_count(audio_output_tokens_actual) as audio_output_tokens,
        to_count(image_output_tokens_actual) as image_output_tokens,
        to_count(web_searches_actual) as web_searches,
        to_count(file_searches_actual) as file_searches,
        to_count(input_tokens_estimated) as input_tokens_estimated,
        to_count(fixed_tokens_estimated) as fixed_tokens_estimated,
        to_count(new_tokens_estimated) as new_tokens_estimated,
        to_count(attachment_tokens_estimated) as attachment_tokens_estimated,
        to_count(tool_result_tokens_estimated) as tool_result_tokens_estimated,
        to_count(post_compaction_tokens_estimated) as post_compaction_tokens_estimated,
        to_count(compaction_threshold_tokens) as compaction_threshold_tokens,
        to_choice(compaction_triggered, ['false', 'true', 'no', 'yes', 'n', 'y', 'f', 't', '0', '1', '0.0', '1.0'])
            as triggered_word,
        to_choice(actual_basis, ['pre_compaction', 'post_compaction']) as actual_basis,
        to_choice(quality_anchor_status, ['pass', 'fail', 'not_run', 'passed', 'failed', 'skipped']) as anchor_word,
        to_choice(result, ['completed', 'failed', 'stopped', 'blocked', 'cancelled', 'incomplete', 'error']) as result,
        to_choice(error_class, [
            'none', 'counter_unavailable', 'threshold_exceeded', 'compaction_failed', 'post_count_high',
            'quality_anchor_failed'
        ]) as error_class,
        to_milliseconds(latency_ms) as latency_ms,
        notes
    from (select *, to_unix_time(event_time) as unix_time from records) as dated  -- noqa: LT09, ST05
),

timed as (
    select
        *,
        case
            when unix_time is not null then unix_time
            when suffix(iso_time, 'Z') then try_cast(iso_time as timestamp)  -- Far quicker than through a zone.
            else cast(try_cast(iso_time as timestamptz) as timestamp)
        end as logged_at,
        unix_time is not null or has_zone(iso_time) as has_zone,
        coalesce(read_tokens, write_tokens, long_tokens) is not null as has_cache_fields,
        input_tokens - coalesce(read_tokens, 0) - coalesce(write_tokens, 0) - coalesce(long_tokens, 0)
            as uncached_tokens,
        -- Where a log does not say how audio and cache overlap, cached tokens are text as far as they can be.
        case
            when audio_input_tokens is not null
                then coalesce(audio_read_tokens, greatest(0, audio_input_tokens - uncached_tokens))
        end as cached_audio_tokens,
        case
            when input_tokens < 0 then ['input_tokens_actual', count_problem(input_tokens)]
            when output_tokens < 0 then ['output_tokens_actual', count_problem(output_tokens)]
            when read_tokens < 0 then ['cached_tokens_actual', count_problem(read_tokens)]
            when write_tokens < 0 then ['cache_write_tokens_actual', count_problem(write_tokens)]
            when long_tokens < 0 then ['cache_write_long_tokens_actual', count_problem(long_tokens)]
            when reasoning_tokens < 0 then ['reasoning_tokens_actual', count_problem(reasoning_tokens)]
            when tool_tokens < 0 then ['tool_tokens_actual', count_problem(tool_tokens)]
            when audio_input_tokens < 0 then ['audio_input_tokens_actual', count_problem(audio_input_tokens)]
            when audio_read_tokens < 0 then ['cached_audio_tokens_actual', count_problem(audio_read_tokens)]
            when audio_output_tokens < 0 then ['audio_output_tokens_actual', count_problem(audio_output_tokens)]
            when image_output_tokens < 0 then ['image_output_tokens_actual', count_problem(image_output_tokens)]
            when file_searches < 0 then ['file_searches_actual', count_problem(file_searches)]
            when web_searches < 0 then ['web_searches_actual', count_problem(web_searches)]
            when turn_number < 0 then ['turn_number', count_problem(turn_number)]
            when retry_count < 0 then ['retry_count', count_problem(retry_count)]
            when input_tokens_estimated < 0 then ['input_tokens_estimated', count_problem(input_tokens_estimated)]
            when fixed_tokens_estimated < 0 then ['fixed_tokens_estimated', count_problem(fixed_tokens_estimated)]
            when new_tokens_estimated < 0 then ['new_tokens_estimated', count_problem(new_tokens_estimated)]
            when attachment_tokens_estimated < 0
                then ['attachment_tokens_estimated', count_problem(attachment_tokens_estimated)]
            when tool_result_tokens_estimated < 0
                then ['tool_result_tokens_estimated', count_problem(tool_result_tokens_estimated)]
            when post_compaction_tokens_estimated < 0
                then ['post_compaction_tokens_estimated', count_problem(post_compaction_tokens_estimated)]
            when compaction_threshold_tokens < 0
                then ['compaction_threshold_tokens', count_problem(compaction_threshold_tokens)]
        end as bad_count
    from typed
),

checked as (
    select
        *,
        case
            when problem is not null then [problem_field, problem]
            when logged_at is null
                then ['event_time', if(filled(time_text) is null, 'is missing', time_problem(time_text))]
            when logged_at < timestamp '2015-01-01' then ['event_time', 'is before 2015; check its year or unit']
            when logged_at > if(has_zone, getvariable('latest_utc'), getvariable('latest_local'))
                then ['event_time', 'is in the future; check the clock or time zone of what wrote it']
            when bad_count is not null then bad_count
            when call_kind = 'marker' then null
            when model is null then ['model', 'is missing']
            when contains(model, chr(65533)) then ['model', 'is not UTF-8 text; save the file as UTF-8']
            when contains(workload, chr(65533)) then ['workload', 'is not UTF-8 text; save the file as UTF-8']
            when contains(team, chr(65533)) then ['team', 'is not UTF-8 text; save the file as UTF-8']
            when call_kind = 'other' then ['call_kind', 'is neither turn nor compaction']
            when actual_basis = 'other' then ['actual_basis', 'is neither pre_compaction nor post_compaction']
            when triggered_word = 'other' then ['compaction_triggered', 'is neither true nor false']
            when latency_ms < 0 or not isfinite(latency_ms) then ['latency_ms', 'is not a number of 0 or more']
            when uncached_tokens < 0
                then [
                        'input_tokens_actual',
                        'is smaller than its cached and written parts; it must be the whole prompt, cache included'
                    ]
            when audio_read_tokens > least(coalesce(audio_input_tokens, 0), coalesce(read_tokens, 0))
                then ['cached_audio_tokens_actual', 'is larger than the audio input or the cached tokens it is part of']
            when
                audio_input_tokens - cached_audio_tokens > coalesce(uncached_tokens, 0)
                or cached_audio_tokens > coalesce(read_tokens, 0)
                then ['audio_input_tokens_actual', 'does not fit in input_tokens_actual, which must include it']
            when audio_output_tokens + coalesce(reasoning_tokens, 0) > coalesce(output_tokens, 0)
                then ['audio_output_tokens_actual', 'does not fit in output_tokens_actual, which must include it']
            when
                image_output_tokens + coalesce(audio_output_tokens, 0) + coalesce(reasoning_tokens, 0)
                > coalesce(output_tokens, 0)
                then ['image_output_tokens_actual', 'does not fit in output_tokens_actual, which must include it']
            when reasoning_tokens > coalesce(output_tokens, 0)
                then ['reasoning_tokens_actual', 'is larger than output_tokens_actual, which must include it']
            when
                coalesce(input_tokens, output_tokens, input_tokens_estimated) is null
                and coalesce(error_class, 'none') = 'none'
                then ['input_tokens_actual', 'is missing, and the record has no output, estimate or error class']
        end as rejection
    from timed
)

select
    * exclude (
        problem, problem_field, time_text, unix_time, iso_time, is_provider_id, service_tier, read_tokens,
        write_tokens, long_tokens, triggered_word, anchor_word, has_cache_fields, uncached_tokens, audio_read_tokens,
        bad_count, rejection
    ),
    -- These prefixes are unique across a provider's customers; any other id may be a caller's own counter.
    coalesce(
        is_provider_id, prefix(request_id, 'msg_') or prefix(request_id, 'resp_') or prefix(request_id, 'chatcmpl-'),
        false
    ) as is_provider_id,
    tier_name(service_tier) as service_tier,
    case when has_cache_fields then coalesce(read_tokens, 0) end as cache_read_tokens,
    case when has_cache_fields then coalesce(write_tokens, 0) end as cache_write_tokens,
    case when has_cache_fields then coalesce(long_tokens, 0) end as cache_write_long_tokens,
    coalesce(list_contains(['true', 'yes', 'y', 't', '1', '1.0'], triggered_word), false) as compaction_triggered,
    case anchor_word
        when 'passed' then 'pass'
        when 'failed' then 'fail'
        when 'skipped' then 'not_run'
        else anchor_word
    end as quality_anchor_status,
    rejection[1] as reject_field,
    rejection[2] as reject_reason
from checked
