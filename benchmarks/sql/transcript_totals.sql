-- The calls that went into the written transcripts, each counted once.

select
    count(*) as calls,
    sum(uncached_tokens) as uncached_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    sum(output_tokens) as output_tokens
from agent_calls
where list_contains(getvariable('file_names'), file_name)
