-- The rate card of each total of pruned calls.
-- store: inline

select
    pruned_totals.total_id,
    rate_cards.card_id,
    rate_cards.model,
    rate_cards.provider
from pruned_totals
inner join rate_cards using (logged_model, logged_provider, service_tier, region)
where
    epoch_us(pruned_totals.priced_at) // 86400000000 = rate_cards.utc_day
    and epoch_us(pruned_totals.priced_at) between rate_cards.from_us and rate_cards.until_us - 1
    and pruned_totals.band_tokens between rate_cards.min_tokens and rate_cards.max_tokens
