-- Removes the keys whose last call has gone, among those of the UTC days in `left_days`.

delete from logged_keys
where
    logged_keys.utc_day in (select unnest(getvariable('left_days')))
    and not exists (
        select 1
        from rate_cards
        where
            rate_cards.logged_model = logged_keys.logged_model
            and rate_cards.logged_provider = logged_keys.logged_provider
            and rate_cards.service_tier = logged_keys.service_tier
            and rate_cards.region = logged_keys.region
            and rate_cards.utc_day = logged_keys.utc_day
            and rate_cards.card_id in (
                select stored_calls.card_id from stored_calls
                where stored_calls.day between getvariable('first_left_day') and getvariable('last_left_day')
            )
    )
