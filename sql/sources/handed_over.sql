-- The records of a mixed file that its first reader left to the second. It has rejected the broken ones itself.

select *  -- noqa: AM04
from mixed_records
where try(holds_response(mended_json(decode(record, 'replace')))) = (getvariable('log_format') = 'responses')
    and json_valid(mended_json(decode(record, 'replace')))
    and regexp_matches(decode(record, 'replace'), '^[\s\x{FEFF}]*\{')
