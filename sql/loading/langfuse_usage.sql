-- The count of one class among pairs of a class and a count. A bad count wins, so that the record is rejected.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro class_tokens(pairs, wanted) as
list_max(list_transform(pairs, lambda pair: case when pair[1] = wanted then abs(pair[2]) end));

-- These run inside a lambda, where DuckDB would compile a pattern again for every batch.
create or replace temp macro cache_class(name) as
case
    when contains(name, '1h') or contains(name, '12h') then 'long'
    when contains(name, '5m') or contains(name, '30m') then 'short'
    when
        contains(name, 'cache_creation') or contains(name, 'cachecreation') or contains(name, 'cache_write')
        or contains(name, 'cachewrite')
        then 'write'
    when contains(name, 'uncached') or contains(name, 'noncached') or contains(name, 'non_cached') then null
    when contains(name, 'cached') or contains(name, 'cache_read') or contains(name, 'cacheread') then 'read'
end;

create or replace temp macro plain_class(name) as
case
    when name = 'total_tokens' then 'total'
    when name in ('input_tokens', 'prompt_tokens') then 'input'
    when name in ('output_tokens', 'completion_tokens') then 'output'
    when contains(name, 'reasoning') or contains(name, 'thought') then 'reasoning'
    when name like 'input%audio%' or name like 'prompt%audio%' then 'audio_in'
    when name like 'output%audio%' or name like 'completion%audio%' then 'audio_out'
    when prefix(name, 'output_accepted_prediction') or prefix(name, 'output_rejected_prediction') then 'predicted'
end;
