-- What identifies the inputs and the list prices of the closing just signed, whatever order they were loaded in.

select
    getvariable('closing_id') as closing_id,
    sha256(coalesce(string_agg(checksum, ',' order by checksum), '')) as inputs_hash,
    (
        select coalesce(string_agg(distinct list_models.list_version, ',' order by list_models.list_version), '')
        from list_models
    ) as list_versions
from closed_inputs
where closing_id = getvariable('closing_id')
