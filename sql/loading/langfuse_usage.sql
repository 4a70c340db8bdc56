-- The count of one class among a generation's usage keys. A bad count wins, so that the record is rejected.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro class_tokens(pairs, wanted) as
list_max(list_transform(pairs, lambda pair: case when pair.class = wanted then abs(pair.tokens) end));

-- No pattern, because inside a lambda it would be compiled again for every batch.
create or replace temp macro is_cache_key(name, word) as
contains(name, 'cache_' || word) or contains(name, 'cache' || word);
