-- Each total of pruned calls by class, at today's rates for its day.
-- store: inline

with by_class as (
    select
        pruned_totals.total_id,
        pruned_totals.day,
        pruned_totals.workload,
        pruned_totals.team,
        pruned_totals.call_kind,
        pruned_totals.is_billed_per_token,
        pruned_cards.card_id,
        unnest(map_keys(pruned_totals.quantities)) as token_class,
        unnest(map_values(pruned_totals.quantities)) as quantity
    from pruned_totals
    inner join pruned_cards on pruned_totals.total_id = pruned_cards.total_id
)

select
    by_class.*,
    card_rates.source,
    by_class.quantity * card_rates.rate as cost
from by_class
left join card_rates on by_class.card_id = card_rates.card_id and by_class.token_class = card_rates.token_class
where is_billable(by_class.token_class, by_class.quantity, card_rates.rate)
