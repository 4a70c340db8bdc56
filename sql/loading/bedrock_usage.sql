-- Bedrock Converse's usage block, whichever log wraps it. Its counts are disjoint, and its total is not used.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro bedrock_long_writes(details) as
list_sum(list_transform(details, lambda detail: if(detail.ttl = '1h', part(detail.inputtokens), 0)));

create or replace temp macro bedrock_counts(uncached, cached, written, written_long, reply) as
event_counts(
    whole(uncached) + part(cached) + part(written), whole(cached), whole(written), written_long, whole(reply),
    null, null, null, null
);
