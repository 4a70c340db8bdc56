-- Where a record of another format would look for its twin. Empty while the ledger holds one format.
-- refresh: conversation

select
    fact_id,
    first_format as log_format,
    input_tokens,
    output_tokens,
    epoch_us(event_time) // 60000000 as minute
from pairing_candidates
where has_actual and (select format_mix.is_mixed from format_mix)
