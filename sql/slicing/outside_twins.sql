-- Facts outside the slice that one of its records may match by size and time.

with sought as (
    select
        log_format,
        input_tokens,
        output_tokens,
        unnest([minute - 1, minute, minute + 1]) as minute
    from temp.fact_sizes
)

select held.fact_id
from ledger.fact_sizes as held
semi join sought
    on held.input_tokens = sought.input_tokens
    and held.output_tokens = sought.output_tokens
    and held.minute = sought.minute
    and held.log_format <> sought.log_format
anti join slice_ids on held.fact_id = slice_ids.fact_id
