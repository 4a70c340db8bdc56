-- The call that each fact is evidence of.
-- store: scratch

with paired as (
    select
        fact_identities.fact_id,
        coalesce(estimate_pairs.actual_identity, fact_identities.identity) as identity
    from fact_identities
    left join estimate_pairs on fact_identities.identity = estimate_pairs.estimate_identity
)

select
    paired.fact_id,
    coalesce(log_overlaps.identity, paired.identity) as call_id,
    log_overlaps.identity is not null as is_matched_by_size
from paired
left join log_overlaps
    on paired.identity = log_overlaps.twin_identity and log_overlaps.is_one_call and log_overlaps.keeps_identity
