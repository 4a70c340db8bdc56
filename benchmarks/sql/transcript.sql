-- The text of one transcript. As in real ones, a response is a line per content block, each with the whole usage,
-- and a tool's result is written twice. A token is four characters of code, with quotes and newlines to escape.
-- Also as in real ones, a call has eight short progress lines, and adds about 1,270 tokens to its context, which is
-- half of what the traffic model gives.

with calls as (
    select
        *,
        concat('    total_', right(request_id, 6), ' = rows["café"].sum()  # → ok', chr(10)) as code_line,
        repeat(code_line, 1 + 2 * new_tokens // length(code_line)) as result_text,
        repeat(code_line, 1 + output_tokens // length(code_line)) as block_text,
        replace(request_id, 'req_', 'toolu_') as tool_id,
        unnest(['marker', 'user', 'thinking', 'tool_use'] || repeat(['progress'], 8)) as kind,
        unnest(range(1, 13)) as position
    from agent_calls
    where file_name = getvariable('file_name')
),

parts as (
    select
        turn_number,
        position,
        json_object(
            'parentUuid', cast(md5(concat(request_id, position - 1)) as uuid),
            'isSidechain', agent_id is not null,
            'userType', 'external',
            'cwd', '/home/dev/app',
            'sessionId', session_id,
            'version', '2.1.38',
            'gitBranch', 'main',
            'slug', 'quiet-folding-lantern',
            'agentId', agent_id,
            'uuid', cast(md5(concat(request_id, position)) as uuid),
            'timestamp', logged_at
        ) as envelope,
        json_object(
            'type', 'system',
            'subtype', 'compact_boundary',
            'compactMetadata', json_object('trigger', 'auto', 'preTokens', tokens_before, 'postTokens', tokens_after)
        ) as marker,
        json_object(
            'type', 'progress',
            'data', json_object(
                'type', 'hook_progress',
                'hookEvent', 'PostToolUse',
                'hookName', 'PostToolUse:Bash',
                'command', 'scripts/hooks/after_tool_use.sh --quiet'
            ),
            'toolUseID', tool_id,
            'parentToolUseID', tool_id
        ) as progress,
        json_object(
            'type', 'user',
            'message', json_object(
                'role', 'user',
                'content', [json_object('type', 'tool_result', 'tool_use_id', tool_id, 'content', result_text)]
            ),
            'toolUseResult', json_object('stdout', result_text, 'stderr', '', 'interrupted', false)
        ) as tool_result,
        if(
            kind = 'thinking',
            json_object('type', kind, 'thinking', block_text),
            json_object('type', kind, 'id', tool_id, 'name', 'Bash', 'input', json_object('command', block_text))
        ) as content_block,
        json_object(
            'type', 'assistant',
            'requestId', request_id,
            'message', json_object(
                'model', model,
                'id', replace(request_id, 'req_', 'msg_'),
                'type', 'message',
                'role', 'assistant',
                'content', [content_block],
                'usage', json_object(
                    'input_tokens', uncached_tokens,
                    'cache_creation_input_tokens', cache_write_tokens,
                    'cache_read_input_tokens', cache_read_tokens,
                    'cache_creation', json_object(
                        'ephemeral_5m_input_tokens', cache_write_tokens, 'ephemeral_1h_input_tokens', 0
                    ),
                    'output_tokens', if(kind = 'thinking', 2, output_tokens),
                    'service_tier', 'standard'
                )
            )
        ) as response,
        case kind
            when 'marker' then marker
            when 'user' then tool_result
            when 'progress' then progress
            else response
        end as body
    from calls
    where kind <> 'marker' or tokens_after is not null
)

select string_agg(concat(json_merge_patch('{}', envelope, body), chr(10)), '' order by turn_number, position) as text
from parts
