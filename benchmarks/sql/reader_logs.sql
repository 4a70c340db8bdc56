-- The same calls as each format logs them: ten to a conversation, each with 1 KB of content.
-- noqa: disable=LT01, LT02, LT09, PRS, AL05, RF05

with calls as (
    select
        n,
        'chatcmpl-' || md5(n::varchar) as id,
        'conv-' || n // 10 as conversation,
        1780000000 + n as seconds,
        strftime(make_timestamp(seconds * 1000000), '%Y-%m-%dT%H:%M:%SZ') as at_time,
        1000 + n % 10 * 500 + n % 97 as prompt,
        n % 10 * 400 as cached,
        50 + n % 89 as reply,
        repeat(md5((n + 1)::varchar), 32) as content,
        {'prompt_tokens': prompt, 'completion_tokens': reply, 'prompt_tokens_details': {'cached_tokens': cached}}
            as usage
    from range(getvariable('calls')) as numbers (n)
)

select
    n,
    prompt,
    reply,
    to_json({
        'id': id, 'object': 'chat.completion', 'created': seconds, 'model': 'gpt-4o', 'usage': usage,
        'choices': [{'message': {'content': content}}]
    }) as responses,
    to_json({
        'schemaType': 'ModelInvocationLog', 'timestamp': at_time, 'requestId': md5(id),
        'modelId': 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'output': {'outputTokenCount': reply},
        'input': {'inputTokenCount': prompt - cached, 'cacheReadInputTokenCount': cached, 'inputBodyJson': content}
    }) as "bedrock-logs",
    to_json({'resourceSpans': [{'scopeSpans': [{'spans': [{
        'traceId': md5(conversation), 'spanId': left(md5(id), 16), 'parentSpanId': left(md5(conversation), 16),
        'startTimeUnixNano': seconds || '000000000',
        'attributes': list_transform([
            ['gen_ai.response.id', id], ['gen_ai.response.model', 'gpt-4o'], ['gen_ai.prompt', content],
            ['gen_ai.conversation.id', conversation], ['gen_ai.usage.input_tokens', prompt::varchar],
            ['gen_ai.usage.output_tokens', reply::varchar], ['gen_ai.usage.cache_read.input_tokens', cached::varchar]
        ], lambda pair: {'key': pair[1], 'value': {'stringValue': pair[2]}})
    }]}]}]}) as otel,
    to_json({
        'request_id': id, 'startTime': at_time, 'model': 'gpt-4o', 'spend': 0.01, 'session_id': conversation,
        'prompt_tokens': prompt, 'completion_tokens': reply, 'metadata': {'usage_object': usage}, 'messages': content
    }) as litellm,
    to_json({
        'id': md5(id), 'type': 'GENERATION', 'traceId': md5(conversation), 'startTime': at_time, 'model': 'gpt-4o',
        'sessionId': conversation, 'input': content,
        'usageDetails': {'input': prompt - cached, 'input_cached_tokens': cached, 'output': reply}
    }) as langfuse,
    if(n = 0, concat_ws(
        chr(10), '{"type":"session_meta","payload":{"id":"t1"}}',
        '{"type":"turn_context","payload":{"model":"gpt-4o"}}', ''
    ), '') || to_json({'timestamp': at_time, 'type': 'response_item', 'payload': {'text': content}})
    || chr(10) || to_json({
        'timestamp': at_time, 'type': 'token_usage_record', 'payload': {
            'response_id': id, 'usage': {'input_tokens': prompt, 'cached_input_tokens': cached, 'output_tokens': reply}
        }
    }) as codex,
    to_json({'at': at_time, 'model': 'gpt-4o', 'request_id': id, 'tokens': usage, 'text': content}) as mapped
from calls
