-- Which of two readers a record belongs to, in a file that may mix provider responses with plain cost events.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro holds_response(text) as
list_transform([json_type(text, [
    '/response/usage', '/response/usageMetadata', '/response/usage_metadata', '/response/body/usage',
    '/response/response/body/usage', '/response/response/usage', '/response/response/usageMetadata',
    '/response/result/message/usage', '/response/message/usage', '/response/metadata/usage',
    '/usage', '/usageMetadata', '/usage_metadata', '/message/usage', '/metadata/usage', '/result/message/usage',
    '/response/input_tokens', '/response/inputTokens', '/response/totalTokens', '/response/total_tokens',
    '/input_tokens_actual', '/output_tokens_actual', '/input_tokens_estimated', '/error_class',
    '/object', '/custom_id', '/type', '/candidates', '/response/object', '/response/custom_id', '/response/type',
    '/response/candidates'
])], lambda kinds:
    list_contains(kinds[1:10], 'OBJECT')
    or (list_contains(kinds[11:16], 'OBJECT') and list_count(kinds[21:22]) = 0)
    or (list_contains(kinds[17:20], 'UBIGINT') and list_count(kinds[21:22]) = 0)
    -- A stream's chunk, a queued response or a failed batch line: a response that cost nothing.
    or (list_count(kinds[21:24]) = 0 and list_count(kinds[25:]) > 0 and regexp_matches(
        text,
        '"(custom_id|candidates)"\s*:|"(object|type)"\s*:\s*"(chat\.completion|response|message_|content_block|ping)'
    ))
)[1];
