-- Each rate that differs from the one last used for the same model, tier, region, band and class: at most 40 a month.
-- owners: filtered

with used as (
    select
        card_id,
        token_class,
        card_rates.quoted_per_million as per_million,  -- The converted rate moves with the exchange rate.
        card_rates.quoted_currency as currency,
        daily_usage.rate_source,
        min(daily_usage.day) as day
    from daily_usage
    inner join card_rates using (card_id, token_class)
    where is_ours(daily_usage.workload, daily_usage.team)
    group by all
),

dated as (
    select
        used.*,
        rate_cards.provider,
        rate_cards.model,
        rate_cards.service_tier,
        rate_cards.region,
        rate_cards.above_tokens,
        rate_cards.utc_day,
        rate_cards.from_us,
        case
            when used.rate_source = 'list' then (
                select max(list_rates.valid_from)
                from list_models
                inner join list_rates
                    on list_models.provider = list_rates.provider and list_models.list_model = list_rates.list_model
                where
                    list_models.model = rate_cards.model
                    and list_models.logged_provider = rate_cards.logged_provider
                    and epoch_us(list_rates.valid_from) <= rate_cards.from_us
            )
        end as listed_since
    from used
    inner join rate_cards on used.card_id = rate_cards.card_id
),

compared as (
    select
        *,
        lag(per_million) over in_time as old_per_million,
        lag(currency) over in_time as old_currency,
        lag(rate_source) over in_time as old_rate_source,
        -- Peak and off-peak hours of one price list are not a change.
        coalesce(listed_since = lag(listed_since) over in_time, false) as is_same_list_price
    from dated
    window in_time as (
        partition by provider, model, service_tier, region, above_tokens, token_class
        order by utc_day, from_us, day, per_million
    )
)

select
    last_day(day) as month_end,
    day,
    model,
    provider,
    service_tier,
    region,
    above_tokens,
    token_class,
    old_per_million,
    per_million,
    old_currency,
    currency,
    old_rate_source,
    rate_source,
    count(*) over (partition by month_end) as all_changes,
    row_number() over (
        partition by month_end
        order by
            day, model, provider, service_tier, region, above_tokens, token_class not in ('input', 'output'),
            token_class, from_us
    ) as place
from compared
where per_million <> old_per_million and not is_same_list_price
qualify place <= 40
order by month_end, place
