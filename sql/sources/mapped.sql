-- Any table whose columns the source maps to cost-event fields.
-- noqa: disable=AL03, LT02, PRS

with named as (
    select
        file_id,
        line,
        record_number,
        is_provisional,
        is_unfinished,
        day_first,
        problem,
        unnest(entry)
    from entries
)

select
    * exclude (claimed_cost) replace (
        impersonal(workload) as workload,
        impersonal(team) as team,
        bare_model(model) as model,
        case
            when getvariable('input_includes_cache') is false then plus_parts(
                input_tokens_actual, [cached_tokens_actual, cache_write_tokens_actual, cache_write_long_tokens_actual]
            )
            else input_tokens_actual
        end as input_tokens_actual,
        case
            when getvariable('output_includes_reasoning') is false
                then plus_parts(output_tokens_actual, [reasoning_tokens_actual])
            else output_tokens_actual
        end as output_tokens_actual
    ),
    to_notes(claim := plain_amount(claimed_cost)) as notes
from named
