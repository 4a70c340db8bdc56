-- Codex's counts as numbers, to be subtracted. They are the Responses API's, flattened. `size` orders running totals.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro codex_counts(usage) as {
    'size': part(usage.input_tokens) + part(usage.output_tokens),
    'prompt': whole(usage.input_tokens),
    'cached': whole(usage.cached_input_tokens),
    'written': whole(usage.cache_write_input_tokens),
    'reply': whole(usage.output_tokens),
    'reasoning': whole(usage.reasoning_output_tokens)
};
