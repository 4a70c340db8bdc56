-- Facts with one identity are copies of one record.
-- store: scratch

with unidentified as (
    select
        keyed_facts.fact_id,
        keyed_facts.file_id,
        keyed_facts.file_version,
        md5(concat(
            epoch_us(keyed_facts.event_time), chr(31), keyed_facts.workload, chr(31), keyed_facts.content
        )) as content_key
    from keyed_facts
    where
        (keyed_facts.conversation_ref is null or keyed_facts.turn_number is null)
        and (keyed_facts.request_id is null or keyed_facts.id_key in (select reused_ids.id_key from reused_ids))
)

select
    keyed_facts.fact_id,
    stable_id(case
        when keyed_facts.id_key is not null and reused_ids.id_key is null then concat('id:', keyed_facts.id_key)
        else concat(
                'turn:', keyed_facts.turn_key, chr(31), epoch_us(keyed_facts.event_time),
                '/' || nullif(keyed_facts.pass_number, 0)
            )
    end) as identity
from keyed_facts
left join reused_ids on keyed_facts.id_key = reused_ids.id_key
where
    (keyed_facts.conversation_ref is not null and keyed_facts.turn_number is not null)
    or (keyed_facts.request_id is not null and reused_ids.id_key is null)

union all

-- Identical rows of one file are separate calls; the same rows in another file are their copies.
select
    fact_id,
    stable_id(concat(
        'content:', content_key, row_number() over (partition by file_id, file_version, content_key order by fact_id)
    )) as identity
from unidentified
